package taskfile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

// The kinds of thing that a task names, beside the kinds of integration. Each is also the command that manages it.
const (
	KindChannel = "channel"
	KindGroup   = "group"
	kindTask    = "task"
)

// references are the fields in which the API has IDs and a file has names, with what they refer to.
var references = map[protoreflect.Name]string{
	"channel_ids":                 KindChannel,
	"task_id":                     kindTask,
	"agent_id":                    vocab.IntegrationAgent,
	"pre_approved_app_ids":        vocab.IntegrationApp,
	"pre_approved_mcp_server_ids": vocab.IntegrationMCP,
}

// keyOf returns a field's key in a file. That of a reference drops the _id, so channel_ids is channels.
func keyOf(field protoreflect.FieldDescriptor) string {
	if references[field.Name()] != "" {
		return strings.Replace(field.TextName(), "_id", "", 1)
	}
	return field.TextName()
}

// fieldOfKey also takes the API's name for a reference.
func fieldOfKey(message protoreflect.MessageDescriptor, key string) protoreflect.FieldDescriptor {
	for name := range references {
		if field := message.Fields().ByName(name); field != nil && keyOf(field) == key {
			return field
		}
	}
	return message.Fields().ByTextName(key)
}

// A thing is a name or an ID among those of its kind.
type thing struct{ kind, text string }

// AddName adds something on the server that a task may refer to.
func (s *Server) AddName(kind, id, name string) {
	s.names[thing{kind, id}], s.ids[thing{kind, name}] = name, append(s.ids[thing{kind, name}], id)
}

// replaceReferences puts what replace returns in the place of each name or ID in a message, at any depth.
func replaceReferences(message protoreflect.Message, replace func(field protoreflect.FieldDescriptor, ref string) string) {
	for field, value := range message.Range {
		switch refers := references[field.Name()] != ""; {
		case refers && field.IsList():
			for i := range value.List().Len() {
				value.List().Set(i, protoreflect.ValueOfString(replace(field, value.List().Get(i).String())))
			}
		case refers:
			message.Set(field, protoreflect.ValueOfString(replace(field, value.String())))
		case isOwnMessage(field) && field.IsList():
			for i := range value.List().Len() {
				replaceReferences(value.List().Get(i).Message(), replace)
			}
		case isOwnMessage(field):
			replaceReferences(value.Message(), replace)
		}
	}
}

// useNames replaces a task's IDs with names, where a name says as much.
func (s *Server) useNames(task *pb.Task) {
	replaceReferences(task.ProtoReflect(), func(field protoreflect.FieldDescriptor, id string) string {
		kind := references[field.Name()]
		if name := s.names[thing{kind, id}]; len(s.ids[thing{kind, name}]) == 1 {
			return name
		}
		return id
	})
}

// useIDs replaces a task's names with IDs. An ID that is written out is for the server to judge.
func (s *Server) useIDs(task *pb.Task) (err error) {
	replaceReferences(task.ProtoReflect(), func(field protoreflect.FieldDescriptor, name string) string {
		kind := references[field.Name()]
		switch ids := s.ids[thing{kind, name}]; {
		case name == "":
		case len(ids) == 1:
			return ids[0]
		case len(ids) > 1:
			err = cmp.Or(err, fmt.Errorf("%s: %d are named %q: give the ID of one", keyOf(field), len(ids), name))
		case uuid.Validate(name) != nil && kind == kindTask:
			err = cmp.Or(err, fmt.Errorf("after: no task is named %.80q, in these files or among those that stay on the server", name))
		case uuid.Validate(name) != nil:
			err = cmp.Or(err, fmt.Errorf("%s: there is none named %.80q: add it with `belfry %s add`", keyOf(field), name, kind))
		}
		return name
	})
	return err
}
