package main

import (
	"cmp"
	"errors"
	"regexp"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// A rule gives an RPC its route. Body is the request's field that the body fills, or * for all of them.
type rule struct {
	Selector                      string
	Get, Post, Put, Patch, Delete string
	Body                          string
}

func (r rule) route() (verb, path string) {
	path = cmp.Or(r.Get, r.Post, r.Put, r.Patch, r.Delete)
	return map[string]string{r.Get: "get", r.Post: "post", r.Put: "put", r.Patch: "patch", r.Delete: "delete"}[path], path
}

var pathVariable = regexp.MustCompile(`\{(\w+)\}`)

func (g generator) addRoute(r rule) error {
	found, err := g.protos.FindDescriptorByName(protoreflect.FullName(r.Selector))
	if err != nil {
		return err
	}
	method, ok := found.(protoreflect.MethodDescriptor)
	if !ok {
		return errors.New("not an RPC")
	}
	verb, path := r.route()
	operation := object{"operationId": method.Name(), "tags": []any{method.Parent().Name()}, "description": comment(method)}

	var parameters []any
	rest := fieldsOf(method.Input())
	for _, variable := range pathVariable.FindAllStringSubmatch(path, -1) {
		field := method.Input().Fields().ByTextName(variable[1])
		parameters = append(parameters, parameter(field, "path"))
		rest = slices.DeleteFunc(rest, func(other protoreflect.FieldDescriptor) bool { return other == field })
	}
	body := method.Input()
	switch {
	case r.Body == "":
		for _, field := range rest {
			parameters = append(parameters, parameter(field, "query"))
		}
	case r.Body != "*":
		body = body.Fields().ByTextName(r.Body).Message()
		operation["requestBody"] = jsonContent(ref("schemas", request.name(body)))
	case len(rest) > 0:
		g.schemas[request.name(body)] = request.message(body, rest)
		operation["requestBody"] = jsonContent(ref("schemas", request.name(body)))
	}
	if verb == "post" && body.Fields().ByName("idempotency_key") != nil {
		parameters = append(parameters, ref("parameters", "IdempotencyKey"))
	}
	operation["parameters"], operation["responses"] = parameters, success(verb, method.Output())
	child(g.paths, path)[verb] = operation
	return nil
}

func parameter(field protoreflect.FieldDescriptor, in string) object {
	schema := request.element(field)
	p := described(object{"name": field.Name(), "in": in, "schema": schema}, field)
	if in == "path" {
		p["required"] = true
	}
	switch {
	case in == "path" && field.Kind() == protoreflect.StringKind:
		schema["minLength"] = 1
	case field.Name() == "limit":
		schema["minimum"], schema["maximum"] = 1, 100
	}
	return p
}

func success(verb string, output protoreflect.MessageDescriptor) object {
	if verb == "delete" {
		return object{"204": ref("responses", "Done")}
	}
	response := jsonContent(answer.reference(output))
	response["description"] = "Success."
	return object{"200": response}
}

func jsonContent(schema object) object {
	return object{"content": object{"application/json": object{"schema": schema}}}
}

// completeOperations adds what all operations share.
func (g generator) completeOperations() {
	for path := range g.paths {
		for _, member := range child(g.paths, path) {
			operation, ok := member.(object)
			if !ok {
				continue // The parameters of the whole path.
			}
			child(operation, "responses")["default"] = ref("responses", "Error")
			if operation["security"] == nil {
				parameters, _ := operation["parameters"].([]any)
				operation["parameters"] = append(parameters, ref("parameters", "Team"))
			}
		}
	}
}
