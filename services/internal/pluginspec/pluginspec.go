// Package pluginspec checks what a plugin declares, be it built into an executor or installed as WASM.
package pluginspec

import (
	"cmp"
	"regexp"

	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// Host is the plugin that holds Belfry's own maintenance.
const Host = "host"

const (
	maxHandlers         = 100
	maxTasks            = 100
	maxVersionBytes     = 100
	maxDescriptionBytes = 2000
)

var word = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

// A Spec is a manifest that is fit to declare.
type Spec struct {
	*pb.PluginManifest
	// Schemas has an entry for each handler, by its name.
	Schemas   map[string]Schema
	TaskSpecs []taskspec.Spec
}

// Ref returns the name by which tasks know one of the plugin's handlers.
func (s Spec) Ref(handler string) string { return s.Name + ":" + handler }

// New checks a manifest.
func New(manifest *pb.PluginManifest) (Spec, error) {
	spec := Spec{PluginManifest: manifest, Schemas: map[string]Schema{}}
	err := fault.First(
		checkWord("name", manifest.GetName()),
		fault.MaxBytes("version", manifest.GetVersion(), maxVersionBytes),
		fault.Between("the number of handlers", int32(len(manifest.GetHandlers())), 1, maxHandlers),
		fault.Between("the number of tasks", int32(len(manifest.GetTasks())), 0, maxTasks),
	)
	if err != nil {
		return Spec{}, err
	}
	for i, handler := range manifest.Handlers {
		if err := spec.addHandler(handler); err != nil {
			return Spec{}, fault.InItem("handlers", i, err)
		}
	}
	for i, task := range manifest.Tasks {
		if err := spec.addTask(task); err != nil {
			return Spec{}, fault.InItem("tasks", i, err)
		}
	}
	return spec, nil
}

func checkWord(field, name string) error {
	if !word.MatchString(name) {
		return fault.Invalid(field, "must be 1 to 64 letters, digits, _, . and -, starting with a letter or digit, not %.80q", name)
	}
	return nil
}

func (s *Spec) addHandler(handler *pb.HandlerSpec) error {
	if _, taken := s.Schemas[handler.Name]; taken {
		return fault.Invalid("name", "%q is used twice", handler.Name)
	}
	schema, err := NewSchema(handler.ParamsSchema)
	s.Schemas[handler.Name] = schema
	return fault.First(checkWord("name", handler.Name), fault.MaxBytes("description", handler.Description, maxDescriptionBytes), err)
}

func (s *Spec) addTask(declared *pb.DeclaredTask) error {
	schema, known := s.Schemas[declared.Handler]
	if !known {
		return fault.Invalid("handler", "the plugin has no handler %.80q", declared.Handler)
	}
	if _, err := schema.Check(declared.Params); err != nil {
		return err
	}
	task := proto.CloneOf(cmp.Or(declared.Options, &pb.Task{}))
	if task.GroupId != nil {
		return fault.Invalid("options.group_id", "a declared task is in no group")
	}
	task.Name, task.Handler = declared.Name, &pb.Handler{Ref: s.Ref(declared.Handler), Params: declared.Params}
	task.EditorMode, task.EditorPayload = schedule.ModeAdvanced, &pb.EditorPayload{Cron: &declared.Cron}
	spec, err := taskspec.New(task, "UTC")
	if err == nil {
		err = taskspec.CheckNew(spec.Rules.Timing)
	}
	if err != nil {
		return err
	}
	for _, other := range s.TaskSpecs {
		if other.Task.Name == spec.Task.Name {
			return fault.Invalid("name", "%q is used twice", spec.Task.Name)
		}
	}
	s.TaskSpecs = append(s.TaskSpecs, spec)
	return nil
}
