package tasks

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

const inputFields = "url, selector, feed, app.name, app.path, jq, shell.command, shell.work_dir, shell.stdin, shell.env.VAR, shell.secrets.VAR, git.url, git.ref or git.secret"

// InputFlags say what a task gathers before its work, and what it must give back.
type InputFlags struct {
	Input         []string `sep:"none" placeholder:"NAME.FIELD=VALUE" help:"Set a field of an input, as in prices.url=URL, prices.selector=main, news.feed=URL, issues.app.name=APP, issues.app.path=PATH, issues.jq=FILTER, rows.shell.command=COMMAND or repo.git.url=URL. Repeatable."`
	RemoveInput   []string `placeholder:"NAME" help:"Remove an input. Repeatable."`
	OnlyIfChanged *bool    `negatable:"" help:"Skip a slot if every input is as it was at the last successful run."`
	OutputSchema  *string  `placeholder:"JSON|@FILE" help:"A JSON Schema that an agent's output must meet."`
}

func (f *InputFlags) fillInputs(task *pb.Task, m *console.Mask, saved *pb.Task, stdin io.Reader) error {
	task.OnlyIfChanged = console.TakeOptional(m, "only_if_changed", f.OnlyIfChanged)
	if err := f.fillOutputSchema(task, m, stdin); err != nil || len(f.Input)+len(f.RemoveInput) == 0 {
		return err
	}
	// The API replaces the list whole.
	inputs := proto.CloneOf(&pb.Task{Inputs: saved.Inputs}).Inputs
	named := func(name string) int {
		return slices.IndexFunc(inputs, func(in *pb.Input) bool { return in.Name == name })
	}
	for _, name := range f.RemoveInput {
		i := named(name)
		if i < 0 {
			return console.BadInput("--remove-input: the task has no input %q", name)
		}
		inputs = slices.Delete(inputs, i, i+1)
	}
	for _, setting := range f.Input {
		key, value, assigns := strings.Cut(setting, "=")
		name, path, _ := strings.Cut(key, ".")
		if named(name) < 0 {
			inputs = append(inputs, &pb.Input{Name: name})
		}
		if !assigns || path == "name" || !setField(inputs[named(name)].ProtoReflect(), path, value) {
			return console.BadInput("--input takes NAME.FIELD=VALUE, where FIELD is %s; not %.80q", inputFields, key)
		}
	}
	task.Inputs = console.Take(m, "inputs", &inputs)
	return nil
}

// setField sets the text, or the entry of a map, at a path such as shell.env.TZ. An empty value clears it.
func setField(message protoreflect.Message, path, value string) (found bool) {
	name, rest, nested := strings.Cut(path, ".")
	switch field := message.Descriptor().Fields().ByTextName(name); {
	case field == nil || nested != (field.Message() != nil):
		return false
	case field.IsMap() && value == "":
		message.Mutable(field).Map().Clear(protoreflect.ValueOfString(rest).MapKey())
	case field.IsMap():
		message.Mutable(field).Map().Set(protoreflect.ValueOfString(rest).MapKey(), protoreflect.ValueOfString(value))
	case nested:
		return setField(message.Mutable(field).Message(), rest, value)
	case value == "":
		message.Clear(field)
	default:
		message.Set(field, protoreflect.ValueOfString(value))
	}
	return true
}

func (f *InputFlags) fillOutputSchema(task *pb.Task, m *console.Mask, stdin io.Reader) (err error) {
	if f.OutputSchema == nil {
		return nil
	}
	schema := console.Take(m, "output_schema", f.OutputSchema)
	if file, named := strings.CutPrefix(schema, "@"); named {
		if schema, err = console.ReadText("--output-schema", file, stdin); err != nil {
			return err
		}
	}
	task.OutputSchema = &structpb.Struct{}
	if err := protojson.Unmarshal([]byte(schema), task.OutputSchema); err != nil {
		return console.BadInput("--output-schema must be a JSON object, or @ and the name of a file: %v", err)
	}
	return nil
}

// An inputSetting is one field of an input, as --input takes it.
type inputSetting struct{ key, value string }

func (s inputSetting) String() string { return s.key + "=" + s.value }

func inputSettings(inputs []*pb.Input) (settings []inputSetting) {
	var walk func(prefix string, message protoreflect.Message)
	walk = func(prefix string, message protoreflect.Message) {
		fields := message.Descriptor().Fields()
		for i := range fields.Len() {
			field := fields.Get(i)
			switch key := prefix + "." + field.TextName(); {
			case !message.Has(field) || field.FullName() == "belfry.v1.Input.name":
			case field.IsMap():
				start := len(settings)
				message.Get(field).Map().Range(func(name protoreflect.MapKey, value protoreflect.Value) bool {
					settings = append(settings, inputSetting{key + "." + name.String(), value.String()})
					return true
				})
				slices.SortFunc(settings[start:], func(a, b inputSetting) int { return cmp.Compare(a.key, b.key) })
			case field.Message() != nil:
				walk(key, message.Get(field).Message())
			default:
				settings = append(settings, inputSetting{key, message.Get(field).String()})
			}
		}
	}
	for _, in := range inputs {
		walk(in.Name, in.ProtoReflect())
	}
	return settings
}

// addInputs names the inputs as the flag does, where the API gives their places in the list.
func addInputs(names console.FlagNames, inputs []*pb.Input) console.FlagNames {
	for i, in := range inputs {
		names[fmt.Sprint("inputs.", i)] = "--input " + in.Name
	}
	return names
}
