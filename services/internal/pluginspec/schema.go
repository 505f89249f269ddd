package pluginspec

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	maxSchemaBytes = 100_000
	maxReasonBytes = 600
	schemaURL      = "belfry:///params_schema"
)

// A Schema says which params a handler takes. The zero Schema takes any.
type Schema struct{ compiled *jsonschema.Schema }

// NewSchema compiles a JSON Schema, which may be nil.
func NewSchema(source *structpb.Struct) (Schema, error) {
	if source == nil {
		return Schema{}, nil
	}
	if size := proto.Size(source); size > maxSchemaBytes {
		return Schema{}, fault.Invalid("params_schema", "must be at most %d bytes, not %d", maxSchemaBytes, size)
	}
	compiler := jsonschema.NewCompiler()
	// By default a reference may name a file of this machine.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(schemaURL, source.AsMap()); err != nil {
		return Schema{}, err
	}
	compiled, err := compiler.Compile(schemaURL)
	if err != nil {
		return Schema{}, fault.Invalid("params_schema", "%s", reason(err))
	}
	return Schema{compiled}, nil
}

// Check returns params as a JSON object, or refuses them.
func (s Schema) Check(params *structpb.Struct) (json.RawMessage, error) {
	object := params.AsMap()
	if s.compiled != nil {
		if err := s.compiled.Validate(object); err != nil {
			return nil, fault.Invalid("handler.params", "%s", reason(err))
		}
	}
	return json.Marshal(object)
}

// reason puts the library's tree of causes on one line.
func reason(err error) string {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = invalid.Err
	}
	causes := []string{err.Error()}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		causes = leaves(invalid)
		slices.Sort(causes)
	}
	return text.Clip(strings.Join(causes, "; "), maxReasonBytes)
}

func leaves(err *jsonschema.ValidationError) (causes []string) {
	for _, cause := range err.Causes {
		causes = append(causes, leaves(cause)...)
	}
	if causes == nil {
		return []string{strings.TrimPrefix(err.Error(), "at '': ")}
	}
	return causes
}
