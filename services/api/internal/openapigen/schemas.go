package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	protoPackage  = "belfry.v1."
	requestSuffix = "Fields"
)

// A direction is the way in which a message travels. A message has a schema for each, since they differ in what may be null or absent.
type direction int

const (
	// An answer has every field but those that are declared optional, and null for a message that is unset.
	answer direction = iota
	// A request may leave any field out, and give null for any but a plain boolean.
	request
)

func (d direction) name(message protoreflect.MessageDescriptor) string {
	name := strings.TrimPrefix(string(message.FullName()), protoPackage)
	if d == request && !strings.HasSuffix(name, "Request") {
		return name + requestSuffix
	}
	return name
}

func (d direction) message(message protoreflect.MessageDescriptor, fields []protoreflect.FieldDescriptor) object {
	schema := described(object{"type": "object"}, message)
	properties := child(schema, "properties")
	var required []string
	for _, field := range fields {
		properties[field.TextName()] = described(d.field(field), field)
		if field.ContainingOneof() == nil {
			required = append(required, field.TextName())
		}
	}
	// An answer stays open, so that a client outlasts the addition of a field.
	if d == request {
		schema["additionalProperties"] = false
	} else if len(required) > 0 {
		schema["required"] = required
	}
	return schema
}

func (d direction) field(field protoreflect.FieldDescriptor) object {
	var schema object
	switch {
	case field.IsMap():
		schema = object{"type": "object", "additionalProperties": d.element(field.MapValue())}
	case field.IsList():
		schema = object{"type": "array", "items": d.element(field)}
	default:
		schema = d.element(field)
	}
	if schema["$ref"] != nil {
		// Whatever stands beside a reference is ignored.
		schema = object{"type": "object", "allOf": []any{schema}}
	}
	if d.nullable(field) {
		schema["nullable"] = true
	}
	return schema
}

func (d direction) nullable(field protoreflect.FieldDescriptor) bool {
	if d == request {
		return field.Kind() != protoreflect.BoolKind || field.HasPresence()
	}
	return field.HasPresence() && field.ContainingOneof() == nil
}

// element returns the schema of a field's value, or of each item if it is a list.
func (d direction) element(field protoreflect.FieldDescriptor) object {
	switch field.Kind() {
	case protoreflect.BoolKind:
		return object{"type": "boolean"}
	case protoreflect.StringKind:
		return object{"type": "string"}
	case protoreflect.BytesKind:
		return object{"type": "string", "format": "byte"}
	case protoreflect.Int32Kind:
		return object{"type": "integer", "format": "int32"}
	case protoreflect.Int64Kind:
		return object{"type": "string", "format": "int64"}
	case protoreflect.DoubleKind:
		return object{"type": "number", "format": "double"}
	case protoreflect.MessageKind:
		return d.reference(field.Message())
	}
	panic(fmt.Sprintf("%s: no schema is known for a field of kind %s", field.FullName(), field.Kind()))
}

func (d direction) reference(message protoreflect.MessageDescriptor) object {
	switch message.FullName() {
	case "google.protobuf.Timestamp":
		return object{"type": "string", "format": "date-time"}
	case "google.protobuf.Struct":
		return object{"type": "object", "additionalProperties": true}
	case "google.protobuf.Value":
		return object{}
	case "google.protobuf.Empty":
		return object{"type": "object"}
	}
	return ref("schemas", d.name(message))
}

// defineReferenced adds the schema of each message to which a part of the document refers, however indirectly.
func (g generator) defineReferenced(part any) error {
	var members []any
	switch part := part.(type) {
	case []any:
		members = part
	case object:
		members = slices.Collect(maps.Values(part))
	case string:
		if name, ok := strings.CutPrefix(part, "#/components/schemas/"); ok && g.schemas[name] == nil {
			return g.define(name)
		}
	}
	for _, member := range members {
		if err := g.defineReferenced(member); err != nil {
			return err
		}
	}
	return nil
}

func (g generator) define(name string) error {
	d := answer
	plain, inRequest := strings.CutSuffix(name, requestSuffix)
	if inRequest {
		d = request
	}
	found, _ := g.protos.FindDescriptorByName(protoreflect.FullName(protoPackage + plain))
	message, ok := found.(protoreflect.MessageDescriptor)
	if !ok {
		return fmt.Errorf("the schema %s stands for no message", name)
	}
	g.schemas[name] = d.message(message, fieldsOf(message))
	return g.defineReferenced(g.schemas[name])
}

func fieldsOf(message protoreflect.MessageDescriptor) []protoreflect.FieldDescriptor {
	fields := make([]protoreflect.FieldDescriptor, message.Fields().Len())
	for i := range fields {
		fields[i] = message.Fields().Get(i)
	}
	return fields
}

func described(target object, source protoreflect.Descriptor) object {
	if text := comment(source); text != "" {
		target["description"] = text
	}
	return target
}

func comment(source protoreflect.Descriptor) string {
	return strings.Join(strings.Fields(source.ParentFile().SourceLocations().ByDescriptor(source).LeadingComments), " ")
}
