package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// A document is as much of the OpenAPI file as the methods need.
type document struct {
	Paths      map[string]map[string]json.RawMessage
	Components struct {
		Parameters map[string]parameter
		Schemas    map[string]schema
	}
}

type operation struct {
	OperationID, Description string
	Tags                     []string
	Parameters               []parameter
	RequestBody              payload
	Responses                map[string]payload
}

type payload struct {
	Ref     string `json:"$ref"`
	Content map[string]struct{ Schema schema }
}

type parameter struct {
	Ref      string `json:"$ref"`
	Name, In string
	Required bool
	Schema   schema
}

type schema struct {
	Ref          string `json:"$ref"`
	Type, Format string
	Items        *schema
	Properties   map[string]schema
	Required     []string
}

// Name is empty for a schema that is no reference.
func (s schema) Name() string { return strings.TrimPrefix(s.Ref, "#/components/schemas/") }

// A method is what a template is given for an operation.
type method struct {
	Name, Description, Verb string
	// Segments are the parts of the path between its slashes, of which PathParameters are the variables.
	Segments, PathParameters, Query, Form []parameter
	Idempotent                            bool
	// Body is nil if there is none, and a schema without a name for any JSON.
	Body *schema
	// Answer is nil if there is none.
	Answer *schema
	// Items is the answer's list, if it comes in pages.
	Items *parameter
}

// leftOut has what is for browsers and probes, and what the SDKs do by hand.
var leftOut = []string{"SignInService", "Server", "PingService", "StreamSession"}

func (d document) methods() ([]method, error) {
	var methods []method
	for route, members := range d.Paths {
		delete(members, "parameters")
		for verb, member := range members {
			var o operation
			if err := json.Unmarshal(member, &o); err != nil {
				return nil, fmt.Errorf("%s %s: %w", verb, route, err)
			}
			if !slices.Contains(leftOut, o.Tags[0]) && !slices.Contains(leftOut, o.OperationID) {
				methods = append(methods, d.method(verb, route, o))
			}
		}
	}
	slices.SortFunc(methods, func(a, b method) int { return cmp.Compare(a.Name, b.Name) })
	return methods, nil
}

func (d document) method(verb, route string, o operation) method {
	m := method{Name: o.OperationID, Description: o.Description, Verb: strings.ToUpper(verb)}
	for _, segment := range strings.Split(route, "/")[1:] {
		p := parameter{Name: strings.Trim(segment, "{}")}
		if p.Name != segment {
			p.In = "path"
		}
		m.Segments = append(m.Segments, p)
	}
	for _, p := range o.Parameters {
		if p.Ref != "" {
			p = d.Components.Parameters[path.Base(p.Ref)]
		}
		switch {
		case p.In == "path":
			m.PathParameters = append(m.PathParameters, p)
		case p.In == "query" && p.Name != "team": // A client sends its team as a header.
			m.Query = append(m.Query, p)
		case p.Name == "Idempotency-Key":
			m.Idempotent = true
		}
	}
	if content, ok := o.RequestBody.Content["application/json"]; ok {
		m.Body = &content.Schema
	}
	m.Form = o.RequestBody.Content["multipart/form-data"].Schema.fields()

	if content, ok := o.Responses["200"].Content["application/json"]; ok {
		m.Answer = &content.Schema
		m.Items = d.items(m)
	} else if path.Base(o.Responses["200"].Ref) == "Download" {
		m.Answer = &schema{Type: "string", Format: "binary"}
	}
	return m
}

func (d document) items(m method) *parameter {
	if !strings.HasPrefix(m.Name, "List") || !slices.ContainsFunc(m.Query, func(p parameter) bool { return p.Name == "cursor" }) {
		return nil
	}
	for _, field := range d.Components.Schemas[m.Answer.Name()].fields() {
		if field.Schema.Items != nil {
			return &field
		}
	}
	return nil
}

func (s schema) fields() []parameter {
	var fields []parameter
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		fields = append(fields, parameter{Name: name, Schema: s.Properties[name], Required: slices.Contains(s.Required, name)})
	}
	return fields
}
