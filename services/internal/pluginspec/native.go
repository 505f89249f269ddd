package pluginspec

import (
	"encoding/json"
	"fmt"

	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// NewGo is New for a plugin that is built into an executor.
func NewGo(p plugin.Plugin) (Spec, error) {
	manifest := &pb.PluginManifest{Name: p.Name, Version: p.Version}
	for i, h := range p.Handlers {
		schema, err := object(h.Params)
		if err != nil {
			return Spec{}, fault.Invalid(fmt.Sprintf("handlers[%d].params", i), "must be a JSON object: %v", err)
		}
		if h.Run == nil {
			return Spec{}, fault.Invalid(fmt.Sprintf("handlers[%d]", i), "has no Run function")
		}
		manifest.Handlers = append(manifest.Handlers, &pb.HandlerSpec{
			Name: h.Name, Description: h.Description, ParamsSchema: schema, OperatorsOnly: h.OperatorsOnly,
		})
	}
	for i, t := range p.Tasks {
		params, err := object(t.Params)
		if err != nil {
			return Spec{}, fault.Invalid(fmt.Sprintf("tasks[%d].params", i), "must encode as a JSON object: %v", err)
		}
		manifest.Tasks = append(manifest.Tasks, &pb.DeclaredTask{Name: t.Name, Cron: t.Cron, Handler: t.Handler, Params: params, Options: t.Options})
	}
	return New(manifest)
}

func object(v any) (*structpb.Struct, error) {
	encoded, err := json.Marshal(v)
	if err != nil || string(encoded) == "null" {
		return nil, err
	}
	object := &structpb.Struct{}
	return object, object.UnmarshalJSON(encoded)
}
