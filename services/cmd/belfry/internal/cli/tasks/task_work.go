package tasks

import (
	"io"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// WorkFlags say what a task does.
type WorkFlags struct {
	Prompt     *string           `xor:"work" placeholder:"TEXT" help:"What an agent is asked to do."`
	PromptFile *string           `xor:"work" placeholder:"FILE" help:"Read the prompt from a file, or with -, from standard input."`
	Shell      *string           `xor:"work" placeholder:"COMMAND" help:"A command for an executor's shell."`
	WorkDir    *string           `placeholder:"DIR" help:"The command's working directory, as an absolute path."`
	Env        map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"Set a variable for the command. Repeatable."`
	Secret     map[string]string `mapsep:"none" placeholder:"NAME=SECRET" help:"Set a variable from a named secret. Repeatable."`
	Stdin      *string           `placeholder:"TEXT" help:"The command's standard input."`
	Handler    *string           `xor:"work" placeholder:"PLUGIN:NAME" help:"A handler to call."`
	Monitor    bool              `xor:"work" help:"Do no work, but follow a job that runs elsewhere and calls the task's ping URL."`
	Grace      *console.Length   `placeholder:"LENGTH" help:"How long a monitor's job has to report, after its slot or its start. Default: 5m."`
	Params     *string           `placeholder:"JSON" help:"The handler's parameters, as a JSON object."`

	HandlerSecret []string `placeholder:"SECRET" help:"Give the handler a named secret. Repeatable; replaces the list."`
}

func (f *WorkFlags) fillWork(task *pb.Task, m *console.Mask, saved *pb.Task, stdin io.Reader) error {
	prompt := f.Prompt
	if f.PromptFile != nil {
		text, err := console.ReadText("--prompt-file", *f.PromptFile, stdin)
		if err != nil {
			return err
		}
		prompt = &text
	}
	task.Prompt = console.TakeOptional(m, "prompt", prompt)
	if prompt != nil || f.Monitor && saved.Monitor == nil || f.Shell != nil && saved.Shell == nil || f.Handler != nil && saved.Handler == nil {
		// The task takes another kind of work, so nothing of the old one carries over.
		saved = &pb.Task{}
	}
	if err := f.fillMonitor(task, m, saved.Monitor); err != nil {
		return err
	}
	if err := f.fillShell(task, m, saved.Shell); err != nil {
		return err
	}
	return f.fillHandler(task, m, saved.Handler)
}

func (f *WorkFlags) fillShell(task *pb.Task, m *console.Mask, saved *pb.Shell) error {
	before := len(*m)
	shell := &pb.Shell{
		Command: console.Take(m, "shell.command", f.Shell),
		WorkDir: console.TakeOptional(m, "shell.work_dir", f.WorkDir),
		Stdin:   console.TakeOptional(m, "shell.stdin", f.Stdin),
		Env:     console.AddVariables(m, "shell.env", saved.GetEnv(), f.Env),
		Secrets: console.AddVariables(m, "shell.secrets", saved.GetSecrets(), f.Secret),
	}
	if len(*m) == before {
		return nil
	}
	if f.Shell == nil && saved == nil {
		return console.BadInput("--work-dir, --env, --secret and --stdin are for a task with --shell")
	}
	task.Shell = shell
	return nil
}

func (f *WorkFlags) fillHandler(task *pb.Task, m *console.Mask, saved *pb.Handler) error {
	if f.Handler == nil && f.Params == nil && len(f.HandlerSecret) == 0 {
		return nil
	}
	if f.Handler == nil && saved == nil {
		return console.BadInput("--params and --handler-secret are for a task with --handler")
	}
	task.Handler = &pb.Handler{Ref: console.Take(m, "handler.ref", f.Handler), Secrets: console.TakeList(m, "handler.secrets", f.HandlerSecret)}
	if f.Params == nil {
		return nil
	}
	task.Handler.Params = &structpb.Struct{}
	if err := protojson.Unmarshal([]byte(console.Take(m, "handler.params", f.Params)), task.Handler.Params); err != nil {
		return console.BadInput("--params must be a JSON object: %v", err)
	}
	return nil
}
