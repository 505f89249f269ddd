// Package plugin lets a Go program offer handlers, and declare tasks of its own.
//
// Pass plugins to executor.Main, of package services/executor, to build an
// executor that has them. For a plugin that is installed into a running Belfry
// as WASM, see package guest.
package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

// A Plugin is a named set of handlers and tasks. Its handlers are known as name:handler.
type Plugin struct {
	Name     string
	Version  string
	Handlers []Handler
	Tasks    []Task
}

// A Handler is a function that tasks can run.
type Handler struct {
	Name        string
	Description string
	// Params is the JSON Schema that a task's params must meet, when it is saved
	// and again when it runs. Nil accepts any.
	Params json.RawMessage
	// OperatorsOnly keeps ordinary users from saving or starting tasks with it.
	OperatorsOnly bool
	// Run does the work, and may be called for several jobs at once. Its output
	// is stored as JSON. An error or a panic fails the run as handler_error. It
	// must return soon after ctx ends, which is at a timeout or a cancel.
	Run func(ctx context.Context, job *Job) (output any, err error)
}

// A Job is one run of a handler.
type Job struct {
	RunID, TaskID string
	// OwnerID is the user or team whose task it is.
	OwnerID string
	// Node is the executor's ID.
	Node string
	// ScheduledFor is the slot. It is zero for a manual run.
	ScheduledFor time.Time
	// Attempt counts from 1.
	Attempt int
	// Params is a JSON object that meets the handler's schema.
	Params json.RawMessage
	// Secrets holds, by name, those of the owner's secrets that the task lists.
	Secrets map[string]string
	// TriggerBody is what was sent to the task's trigger URL, if that started the run. It comes from outside.
	TriggerBody []byte
	// Inputs holds the task's inputs by name, and as NAME.diff what has changed in one. They come from outside.
	Inputs map[string][]byte
	// InputDir is a folder with the same as files, and with any repository. It is empty if there are no inputs.
	InputDir string
	// Log can be followed live, and is kept with the run. Secrets in it are masked.
	Log io.Writer
}

// A Task is declared by a plugin. Operators see it, and can pause and run it, but not edit it.
type Task struct {
	// Name identifies the task across upgrades. One that is no longer declared is deleted.
	Name string
	Cron string
	// Handler is the name of one of the plugin's handlers.
	Handler string
	// Params must encode as a JSON object, or be nil.
	Params any
	// Options holds any other fields, such as Timezone (UTC by default), Scope or Retry.
	Options *pb.Task
}

// Func returns a handler whose params are a P. The schema is drawn from P: a
// field is required unless it is tagged omitempty, and a jsonschema tag describes
// it. Func panics if P cannot be expressed in JSON.
func Func[P any](name, description string, run func(ctx context.Context, job *Job, params P) (any, error)) Handler {
	var schema json.RawMessage
	inferred, err := jsonschema.For[P](nil)
	if err == nil {
		schema, err = json.Marshal(inferred)
	}
	if err != nil {
		panic(fmt.Sprintf("plugin: the params of handler %s: %v", name, err))
	}
	return Handler{Name: name, Description: description, Params: schema, Run: func(ctx context.Context, job *Job) (any, error) {
		var params P
		if err := json.Unmarshal(job.Params, &params); err != nil {
			return nil, fmt.Errorf("reading the params: %w", err)
		}
		return run(ctx, job, params)
	}}
}
