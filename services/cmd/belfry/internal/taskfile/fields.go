package taskfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/belfry-scheduler/belfry/services/internal/shortform"
)

// members follows aliases and merge keys, and refuses a key that is given twice.
func members(node *yaml.Node) (fields map[string]yaml.Node, err error) {
	if err := node.Decode(&fields); err != nil {
		return nil, fmt.Errorf("line %d: expected fields, each once, as name: value", node.Line)
	}
	return fields, nil
}

// isOwnMessage reports whether a field holds messages of Belfry's, and not a map, a time or free-form JSON.
func isOwnMessage(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && !field.IsMap() && field.Message().ParentFile().Package() != "google.protobuf"
}

// A filler reads YAML into messages by their descriptors, so a new field of a task needs nothing here.
type filler struct {
	// zone is that of times with no offset.
	zone *time.Location
}

func (f filler) fill(message protoreflect.Message, fields map[string]yaml.Node) error {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		node, field := fields[key], fieldOfKey(message.Descriptor(), key)
		var err error
		switch {
		case field == nil:
			return fmt.Errorf("line %d: unknown field %.80q", node.Line, key)
		case node.ShortTag() == "!!null":
		case message.Has(field):
			return fmt.Errorf("line %d: give only one of %s and %s", node.Line, keyOf(field), field.Name())
		case isOwnMessage(field):
			err = f.fillMessages(message, field, &node)
		case field.Message() != nil && field.Message().FullName() == "google.protobuf.Timestamp":
			err = f.setTime(message, field, &node)
		default:
			err = set(message, field, &node)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func notTaken(node *yaml.Node, key string) error {
	return fmt.Errorf("line %d: this is not a value that %s takes", node.Line, key)
}

func (f filler) fillMessages(message protoreflect.Message, field protoreflect.FieldDescriptor, node *yaml.Node) error {
	items, next := []yaml.Node{*node}, message.Mutable(field).Message
	if field.IsList() {
		if node.Decode(&items) != nil {
			return notTaken(node, keyOf(field))
		}
		next = func() protoreflect.Message { return message.Mutable(field).List().AppendMutable().Message() }
	}
	for _, item := range items {
		if item.Kind == yaml.ScalarNode && item.ShortTag() != "!!null" {
			return fmt.Errorf("line %d: %s takes fields, as in {%s: …}", item.Line, keyOf(field), keyOf(field.Message().Fields().Get(0)))
		}
		fields, err := members(&item)
		if err == nil {
			err = f.fill(next(), fields)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f filler) setTime(message protoreflect.Message, field protoreflect.FieldDescriptor, node *yaml.Node) error {
	var text string
	if node.Decode(&text) != nil {
		return notTaken(node, keyOf(field))
	}
	stamp, err := shortform.Time(text, f.zone)
	if err != nil {
		return fmt.Errorf("line %d: %s: %w", node.Line, field.Name(), err)
	}
	message.Set(field, protoreflect.ValueOfMessage(stamp.ProtoReflect()))
	return nil
}

// set reads a value as its field's type says, so that PORT: 0800 and name: no stay the texts that they are.
func set(message protoreflect.Message, field protoreflect.FieldDescriptor, node *yaml.Node) error {
	var target any = new(any)
	switch text := field.Kind() == protoreflect.StringKind; {
	case field.IsMap():
		target = new(map[string]string)
	case text && field.IsList():
		target = new([]string)
	case text:
		target = new(string)
	case field.Kind() == protoreflect.BoolKind:
		target = new(bool)
	}
	if keepDates(node, map[*yaml.Node]bool{}); node.Decode(target) != nil {
		return notTaken(node, keyOf(field))
	}
	encoded, err := json.Marshal(map[string]any{field.TextName(): target})
	one := message.New().Interface()
	if err != nil || protojson.Unmarshal(encoded, one) != nil {
		return notTaken(node, keyOf(field))
	}
	proto.Merge(message.Interface(), one)
	return nil
}

// keepDates has a date in free-form data, such as a handler's params, stay as it was written. JSON has no dates.
func keepDates(node *yaml.Node, seen map[*yaml.Node]bool) {
	if node == nil || seen[node] {
		return
	}
	if seen[node] = true; node.Tag == "!!timestamp" {
		node.Tag = "!!str"
	}
	keepDates(node.Alias, seen)
	for _, inner := range node.Content {
		keepDates(inner, seen)
	}
}
