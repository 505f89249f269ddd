package moving

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/taskfile"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// applyBatchBytes keeps a message of small changes well within the API's limit.
const applyBatchBytes = 256 << 10

// ApplyCommand is `belfry apply`.
type ApplyCommand struct {
	console.Connection
	File   []string `short:"f" required:"" sep:"none" placeholder:"PATH" help:"Tasks in YAML or JSON, as belfry export writes them: a file, a folder, or - for standard input. May be repeated."`
	More   []string `arg:"" optional:"" name:"path" help:"More files and folders, as a pattern after -f gives."`
	DryRun bool     `help:"Make every check, show what would change, and change nothing."`
	Prune  bool     `help:"Also delete your tasks that no file lists."`
}

// Run carries out the command.
func (c *ApplyCommand) Run(ctx context.Context, r *console.Remote) error {
	zone, err := defaultZone(ctx, r)
	if err != nil {
		return err
	}
	entries, err := c.read(r.In, zone)
	if err != nil {
		return console.BadInput("%v", err)
	}
	server, err := readServer(ctx, r, zone)
	if err != nil {
		return err
	}
	changes, err := server.Plan(entries, c.Prune)
	if err != nil {
		return console.BadInput("%v", err)
	}
	if err := applyChanges(ctx, r, changes, c.DryRun); err != nil {
		return err
	}
	return c.print(r, changes)
}

func (c *ApplyCommand) read(stdin io.Reader, zone string) ([]taskfile.Entry, error) {
	paths, err := taskfile.Files(slices.Concat(c.File, c.More))
	if err != nil {
		return nil, err
	}
	reader := taskfile.Reader{DefaultZone: zone}
	for _, path := range paths {
		file, err := console.OpenInput(path, stdin)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(reader.Read(path, file), file.Close()); err != nil {
			return nil, err
		}
	}
	return reader.Entries, nil
}

// applyChanges makes all of the changes or none, and adds to each what the server says of it.
func applyChanges(ctx context.Context, r *console.Remote, changes []taskfile.Change, dryRun bool) error {
	stream, err := r.Tasks.ApplyTasks(ctx)
	if err != nil {
		return err
	}
	var sent []*taskfile.Change
	batch, size := &pb.ApplyTasksRequest{DryRun: dryRun}, 0
	for i, change := range changes {
		if change.Request == nil {
			continue
		}
		if size += proto.Size(change.Request); size > applyBatchBytes {
			_ = stream.Send(batch) // CloseAndRecv returns the cause.
			batch, size = &pb.ApplyTasksRequest{}, proto.Size(change.Request)
		}
		batch.Changes, sent = append(batch.Changes, change.Request), append(sent, &changes[i])
	}
	_ = stream.Send(batch) // The same.
	answer, err := stream.CloseAndRecv()
	if i, refusal := fault.FromStatus(status.Convert(err)).Item("changes"); refusal != nil && i < len(sent) {
		place := strings.TrimPrefix(fmt.Sprintf("%s: %q", sent[i].Place, sent[i].Name), ": ")
		return fmt.Errorf("%s: %w\nNothing was changed", place, refusal)
	} else if err != nil {
		return err
	}
	for i, result := range answer.Results {
		sent[i].ID, sent[i].Loses, sent[i].PingURL = result.Id, lossWords(result.Loss), result.GetPingUrl()
		if result.NoSlotsLeft {
			sent[i].Warning = "its schedule is over, so it runs only when you start it"
		}
	}
	return nil
}

func lossWords(loss *pb.TaskLoss) (words []string) {
	for _, held := range []struct {
		n    int32
		noun string
	}{{loss.GetRuns(), "run"}, {loss.GetMemoryFiles(), "memory file"}, {loss.GetGrants(), "grant"}} {
		if held.n > 0 {
			words = append(words, text.Count(held.n, held.noun))
		}
	}
	if loss.GetTrigger() {
		words = append(words, "its trigger URL")
	}
	return words
}

func (c *ApplyCommand) print(r *console.Remote, changes []taskfile.Change) error {
	if r.JSON {
		return console.WritePlainJSON(r.Out, map[string]any{"dry_run": c.DryRun, "changes": append([]taskfile.Change{}, changes...)})
	}
	counts := map[string]int{}
	return r.Print(nil, func(p *console.Page) {
		for _, change := range changes {
			switch counts[change.Action]++; {
			case change.Action == taskfile.Update:
				p.Block("update "+change.Name, change.Diff)
			case change.Loses != nil:
				p.Linef("delete %s, which loses %s", change.Name, strings.Join(change.Loses, ", "))
			case change.Warning != "":
				p.Linef("%s %s: %s", change.Action, change.Name, change.Warning)
			case change.Request != nil:
				p.Linef("%s %s", change.Action, change.Name)
			}
			if change.PingURL != "" {
				p.Linef("  Have its job call this URL, which is shown only once: %s", change.PingURL)
			}
		}
		format := "Created %d, updated %d and deleted %d; %d unchanged."
		if c.DryRun {
			format = "Would create %d, update %d and delete %d; %d unchanged. Nothing was changed."
		}
		p.Linef(format, counts[taskfile.Create], counts[taskfile.Update], counts[taskfile.Delete], counts[taskfile.Unchanged])
		if counts[taskfile.Create] > 0 && counts[taskfile.Delete] > 0 {
			p.Linef("To rename a task and keep all that it has, give its entry a key and apply that first.")
		}
		if n := counts[taskfile.Unlisted]; n > 0 {
			p.Linef("Not in the files: %s. --prune deletes those.", text.Count(int32(n), "task"))
		}
	})
}
