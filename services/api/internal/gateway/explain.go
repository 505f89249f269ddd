package gateway

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

const notText = "is not valid Unicode text"

// explain says what is wrong with an object that protojson refused. It offers
// protojson one field at a time, so it has no second opinion on what is valid.
func explain(prefix string, object []byte, message protoreflect.Message) error {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(object, &members); err != nil {
		return err
	}
	fields, seen := message.Descriptor().Fields(), map[protoreflect.FieldDescriptor]bool{}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		field := fieldNamed(fields, key)
		if field == nil {
			return fault.Invalid("", "unknown field %.80q", prefix+key)
		}
		path, value := prefix+field.TextName(), members[key]
		if seen[field] {
			return fault.Invalid(path, "is given more than once")
		}
		seen[field] = true
		if protojson.Unmarshal(fmt.Appendf(nil, "{%q:%s}", key, value), message.New().Interface()) == nil {
			continue
		}
		ours := field.Message() != nil && field.Message().ParentFile().Package() != "google.protobuf"
		switch single := field.Cardinality() != protoreflect.Repeated; {
		case single && value[0] == '"' && field.Kind() == protoreflect.StringKind:
			return fault.Invalid(path, notText)
		case single && value[0] == '{' && ours:
			return explain(path+".", value, message.NewField(field).Message())
		case field.IsList() && value[0] == '[' && ours:
			return explainItems(path, value, message.NewField(field).List().NewElement().Message())
		}
		return fault.Invalid(path, "must be %s", expected(field))
	}
	return fault.Invalid("", "the body does not fit this route")
}

// explainItems says what is wrong with the first item that protojson refuses in a list of messages.
func explainItems(path string, list []byte, item protoreflect.Message) error {
	var items []json.RawMessage
	if err := json.Unmarshal(list, &items); err != nil {
		return err
	}
	for i, value := range items {
		if value[0] != '{' {
			break
		}
		if protojson.Unmarshal(value, item.Interface()) != nil {
			return explain(fmt.Sprintf("%s[%d].", path, i), value, item)
		}
	}
	return fault.Invalid(path, "must be a list in which each item is an object")
}

func fieldNamed(fields protoreflect.FieldDescriptors, key string) protoreflect.FieldDescriptor {
	return cmp.Or(fields.ByTextName(key), fields.ByJSONName(key))
}

// expected names a field's JSON type.
func expected(field protoreflect.FieldDescriptor) string {
	switch {
	case field.IsMap():
		return "an object in which each value is " + expectedElement(field.MapValue())
	case field.IsList():
		return "a list in which each item is " + expectedElement(field)
	}
	return expectedElement(field)
}

func expectedElement(field protoreflect.FieldDescriptor) string {
	switch field.Kind() {
	case protoreflect.BoolKind:
		return "true or false"
	case protoreflect.Int32Kind:
		return "a whole number, of at most about 2 billion"
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.EnumKind:
		return "a string"
	case protoreflect.MessageKind:
		switch field.Message().FullName() {
		case "google.protobuf.Timestamp":
			return "an RFC 3339 time, such as 2027-03-01T09:00:00Z"
		case "google.protobuf.Struct":
			return "an object, with valid Unicode text and finite numbers"
		}
		return "an object"
	}
	return "a number"
}
