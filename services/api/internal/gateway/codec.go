package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

const (
	jsonType = "application/json"

	maxDepth = 64
	// maxPathBytes bounds the dotted paths of a body's keys, added up. The mask
	// of a PATCH spells each one out, so a long key over many short ones would
	// otherwise take gigabytes.
	maxPathBytes = 4 << 20
)

// A codec is protojson, with bounds on what it reads and refusals in plain words.
type codec struct{ runtime.JSONPb }

func newCodec() *codec {
	return &codec{runtime.JSONPb{MarshalOptions: protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}}}
}

// Marshal takes out the spaces that protojson adds at random.
func (c *codec) Marshal(v any) ([]byte, error) {
	loose, err := c.JSONPb.Marshal(v)
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, loose)
	return append(compact.Bytes(), '\n'), err
}

func (*codec) NewDecoder(r io.Reader) runtime.Decoder {
	return runtime.DecoderFunc(func(target any) error {
		body, err := io.ReadAll(r)
		if err != nil {
			return err
		}
		// Where the body is one field of the request, target is that field's address.
		if field := reflect.ValueOf(target).Elem(); field.Kind() == reflect.Pointer {
			field.Set(reflect.New(field.Type().Elem()))
			target = field.Interface()
		}
		return decode(body, target.(proto.Message))
	})
}

func decode(body []byte, message proto.Message) error {
	switch start := bytes.TrimLeft(body, " \t\r\n"); {
	case len(start) == 0:
		return nil
	case !utf8.Valid(body):
		return fault.Invalid("", "the body is not UTF-8")
	case start[0] != '{':
		return fault.Invalid("", "the body must be a JSON object")
	}
	if err := checkShape(body); err != nil {
		return err
	}
	if protojson.Unmarshal(body, message) != nil {
		return explain("", body, message.ProtoReflect())
	}
	return checkSwitches(body, message.ProtoReflect().Descriptor().Fields())
}

// checkSwitches refuses null for a boolean that cannot be unset. It would be
// read as false, and so switch off what the caller meant to reset.
func checkSwitches(body []byte, fields protoreflect.FieldDescriptors) error {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(body, &members); err != nil {
		return err
	}
	for key, value := range members {
		if field := fieldNamed(fields, key); field.Kind() == protoreflect.BoolKind && !field.HasPresence() && string(value) == "null" {
			return fault.Invalid(field.TextName(), "must be %s", expected(field))
		}
	}
	return nil
}

// checkShape refuses what is not JSON, or is past the bounds, whatever message it is meant for.
func checkShape(body []byte) error {
	// The message's own decoder names the field whose text is not valid Unicode.
	tokens := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true))
	// paths holds the length of the path to the latest key, at each depth.
	var paths [maxDepth + 1]int
	for allPaths := 0; ; {
		token, err := tokens.ReadToken()
		depth := tokens.StackDepth()
		switch syntax, _ := errors.AsType[*jsontext.SyntacticError](err); {
		case errors.Is(err, jsontext.ErrDuplicateName):
			return fault.Invalid("", "the field %.80q is given more than once", syntax.JSONPointer.LastToken())
		case syntax != nil:
			return fault.Invalid("", "the body is not valid JSON: %v, at byte %d", syntax.Err, syntax.ByteOffset)
		case err != nil:
			return err
		case depth > maxDepth:
			return fault.Invalid("", "the body must nest at most %d levels deep", maxDepth)
		case depth == 0 && len(bytes.TrimSpace(body[tokens.InputOffset():])) > 0:
			return fault.Invalid("", "the body is not valid JSON: there is more after byte %d", tokens.InputOffset())
		case depth == 0:
			return nil
		}
		// In an object, keys and values take turns, so an odd count ends with a key.
		if kind, count := tokens.StackIndex(depth); count == 0 {
			paths[depth] = paths[depth-1]
		} else if kind == '{' && count%2 == 1 {
			paths[depth] = paths[depth-1] + len(token.String()) + 1
			allPaths += paths[depth]
		}
		if allPaths > maxPathBytes {
			return fault.Invalid("", "the body has too many keys: their dotted paths must add up to at most %d bytes", maxPathBytes)
		}
	}
}
