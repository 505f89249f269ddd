package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os/user"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/belfry-scheduler/belfry/pkg/crontab"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

type importCommands struct {
	Connection

	Crontab importCrontab `cmd:"" help:"Make a shell task of each job of a crontab."`
}

type importCrontab struct {
	File   string `arg:"" help:"The crontab; - for standard input, as in: crontab -l | belfry import crontab -"`
	System bool   `help:"Lines name a user, as in /etc/crontab and /etc/cron.d."`
	TZ     string `name:"tz" placeholder:"ZONE" help:"The zone of lines under no CRON_TZ. Default: this machine's."`
	As     string `placeholder:"USER" help:"The account that executors run as. Default: yours."`
	DryRun bool   `help:"Only show the tasks. Needs no server."`
}

// An imported is a crontab as tasks.
type imported struct {
	tasks    []*pb.Task
	warnings []string
	// existing is how many jobs the server had already.
	existing int
}

func (c *importCrontab) Run(ctx context.Context, streams *IO, parent *importCommands) error {
	result, err := c.read(streams)
	if err != nil {
		return err
	}
	if !c.DryRun {
		r, err := parent.ProvideRemote(streams)
		if err != nil {
			return err
		}
		if err := result.create(ctx, r); err != nil {
			return err
		}
	}
	return result.print(printer{streams, parent.JSON}, c.DryRun)
}

func (c *importCrontab) account() crontab.Account {
	found, err := user.Current()
	if c.As != "" {
		found, err = user.Lookup(c.As)
	}
	if err != nil {
		return crontab.Account{Name: c.As}
	}
	return crontab.Account{Name: found.Username, Home: found.HomeDir}
}

func (c *importCrontab) read(streams *IO) (*imported, error) {
	file, err := openInput(c.File, streams.In)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	table, err := crontab.Parse(file, crontab.Options{System: c.System, Timezone: cmp.Or(c.TZ, machineZone())})
	if err != nil {
		return nil, badInput("%s: %v", c.File, err)
	}
	tasks, warnings := table.Tasks(c.account())
	result := &imported{warnings: []string{}}
	for i, task := range tasks {
		if _, err := taskspec.New(task, ""); err != nil {
			warnings = append(warnings, crontab.Warning{Line: table.Entries[i].Line, Text: err.Error() + ", so the line is left out"})
		} else {
			result.tasks = append(result.tasks, task)
		}
	}
	for _, warning := range warnings {
		result.warnings = append(result.warnings, warning.String())
	}
	return result, nil
}

// create leaves out each job that a task already does, whatever that has been renamed to since.
func (m *imported) create(ctx context.Context, r *remote) error {
	job := func(t *pb.Task) [4]string {
		return [4]string{t.EditorPayload.GetCron(), t.Timezone, t.Shell.GetCommand(), t.Shell.GetStdin()}
	}
	have := map[[4]string][]*pb.Shell{}
	for task, err := range r.AllTasks(ctx, &pb.ListTasksRequest{Kind: "shell"}) {
		if err != nil {
			return err
		}
		have[job(task)] = append(have[job(task)], task.Shell)
	}
	var created []*pb.Task
	for _, task := range m.tasks {
		alike := have[job(task)]
		if i := slices.IndexFunc(alike, func(saved *pb.Shell) bool { return sameEnv(saved, task.Shell) }); i >= 0 {
			have[job(task)] = slices.Delete(alike, i, i+1)
			m.existing++
			continue
		}
		saved, err := r.Tasks.CreateTask(ctx, &pb.CreateTaskRequest{Task: task})
		if err != nil {
			return fmt.Errorf("stopped at %q, after creating %d: %w", task.Name, len(created), err)
		}
		created = append(created, saved)
	}
	m.tasks = created
	return nil
}

// sameEnv allows for variables that have been moved to secrets since the import.
func sameEnv(saved, job *pb.Shell) bool {
	env := maps.Clone(job.Env)
	maps.DeleteFunc(env, func(name, _ string) bool { return saved.Secrets[name] != "" })
	return maps.Equal(saved.Env, env)
}

func (m *imported) print(out printer, dryRun bool) error {
	if out.json {
		bodies := []json.RawMessage{}
		for _, task := range m.tasks {
			body, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(task)
			if err != nil {
				return err
			}
			bodies = append(bodies, body)
		}
		return writePlainJSON(out.Out, struct {
			Tasks    []json.RawMessage `json:"tasks"`
			Warnings []string          `json:"warnings"`
			Existing int               `json:"already_there,omitempty"`
		}{bodies, m.warnings, m.existing})
	}
	return out.print(nil, func(p *page) {
		table[*pb.Task]{
			header: []string{"SCHEDULE", "ZONE", "STATUS", "NAME"},
			row: func(t *pb.Task) []string {
				return []string{t.EditorPayload.GetCron(), t.Timezone, cmp.Or(t.Status, "ACTIVE"), t.Name}
			},
			empty: "No new tasks.",
		}.render(p, m.tasks)
		for _, warning := range m.warnings {
			p.linef("Warning: %s.", warning)
		}
		if dryRun {
			p.linef("Would create %s. Nothing was changed.", count(int32(len(m.tasks)), "task"))
		} else {
			p.linef("Created %s; %d were already there. Take the jobs out of cron, or both will run them.", count(int32(len(m.tasks)), "task"), m.existing)
		}
	})
}
