package moving

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"os/exec"
	"os/user"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/belfry-scheduler/belfry/pkg/crontab"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// ImportCommands are those of `belfry import`.
type ImportCommands struct {
	console.Connection

	Crontab importCrontab `cmd:"" help:"Make a shell task, or a monitor, of each job of a crontab."`
}

type importCrontab struct {
	File       string          `arg:"" help:"The crontab; - for standard input, as in: crontab -l | belfry import crontab -"`
	System     bool            `help:"Lines name a user, as in /etc/crontab and /etc/cron.d."`
	TZ         string          `name:"tz" placeholder:"ZONE" help:"The zone of lines under no CRON_TZ. Default: this machine's."`
	As         string          `xor:"runner" placeholder:"USER" help:"The account that executors run as. Default: yours."`
	Notify     []string        `sep:"none" placeholder:"CHANNEL" help:"A channel, by name or ID, for the tasks to report to, beside those of MAILTO. May be repeated."`
	AsMonitors bool            `xor:"runner" help:"Leave the jobs in cron: make a monitor for each, and print the crontab with the pings added."`
	Grace      *console.Length `placeholder:"LENGTH" help:"With --as-monitors: how long each job may take. Default: 1h."`
	DryRun     bool            `help:"Only show the tasks. Needs no server."`
}

// An imported is a crontab as tasks.
type imported struct {
	jobs     []crontab.Job
	warnings []string
	// existing are the jobs that the server had already, and updated is how many of their tasks gained a channel.
	existing []existingJob
	updated  int
}

// An existingJob is a job with the task that does it.
type existingJob struct {
	crontab.Job
	saved *pb.Task
}

func (c *importCrontab) Run(ctx context.Context, streams *console.IO, parent *ImportCommands) error {
	if c.AsMonitors {
		return c.monitor(ctx, streams, parent)
	}
	if c.Grace != nil {
		return console.BadInput("--grace is for --as-monitors")
	}
	table, err := c.read(streams)
	if err != nil {
		return err
	}
	machine := c.machine()
	result := newImported(table, machine)
	if len(result.jobs) == 0 {
		return c.refuse(table, result, console.Printer{IO: streams, JSON: parent.JSON})
	}
	if !c.DryRun {
		r, err := parent.ProvideRemote(ctx, streams)
		if err != nil {
			return err
		}
		// No secret is replaced, since other tasks may use it.
		if err := each(r.AllSecrets(ctx, nil), func(s *pb.Secret) { machine.Secrets = append(machine.Secrets, s.Name) }); err != nil {
			return err
		}
		result = newImported(table, machine)
		if err := result.create(ctx, r, c.Notify); err != nil {
			return err
		}
	}
	return result.print(console.Printer{IO: streams, JSON: parent.JSON}, c.DryRun)
}

func (c *importCrontab) machine() crontab.Machine {
	machine := crontab.Machine{
		Account: crontab.Account{Name: c.As},
		HasUser: func(name string) bool {
			_, err := user.Lookup(name)
			return err == nil
		},
		HasProgram: func(name string) bool {
			_, err := exec.LookPath(name)
			return err == nil
		},
	}
	found, err := user.Current()
	if c.As != "" {
		found, err = user.Lookup(c.As)
	}
	if err == nil {
		machine.Account = crontab.Account{Name: found.Username, Home: found.HomeDir}
	}
	return machine
}

func (c *importCrontab) read(streams *console.IO) (*crontab.Table, error) {
	file, err := console.OpenInput(c.File, streams.In)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return c.parse(file)
}

func (c *importCrontab) parse(file io.Reader) (*crontab.Table, error) {
	table, err := crontab.Parse(file, crontab.Options{System: c.System, Timezone: cmp.Or(c.TZ, console.MachineZone())})
	if err != nil {
		return nil, console.BadInput("%s: %v", c.File, err)
	}
	return table, nil
}

// refuse says why a file gives no task. A program still gets its JSON.
func (c *importCrontab) refuse(table *crontab.Table, result *imported, out console.Printer) error {
	const warningsShown = 10
	if out.JSON {
		if err := result.print(out, true); err != nil {
			return err
		}
	}
	if table.Format != "" {
		return console.BadInput("%s has no crontab job in it: it looks like %s", c.File, table.Format)
	}
	lines := append([]string{c.File + " has no job in it that can be imported"}, result.warnings[:min(len(result.warnings), warningsShown)]...)
	return console.BadInput("%s", strings.Join(lines, "\n  "))
}

func newImported(table *crontab.Table, machine crontab.Machine) *imported {
	jobs, warnings := table.Jobs(machine)
	result := &imported{warnings: []string{}}
	for _, job := range jobs {
		if _, err := taskspec.New(job.Task, ""); err != nil {
			warnings = append(warnings, crontab.Warning{Line: job.Line, Text: err.Error() + ", so the line is left out"})
		} else {
			result.jobs = append(result.jobs, job)
		}
	}
	for _, warning := range warnings {
		result.warnings = append(result.warnings, warning.String())
	}
	return result
}

// secrets returns the values of the jobs' secrets, by name.
func (m *imported) secrets() map[string]string {
	secrets := map[string]string{}
	for _, job := range m.jobs {
		maps.Copy(secrets, job.Secrets)
	}
	return secrets
}

func (m *imported) addresses() []string {
	var addresses []string
	for _, job := range m.jobs {
		addresses = append(addresses, job.MailTo...)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

func (m *imported) print(out console.Printer, dryRun bool) error {
	var tasks []*pb.Task
	for _, job := range m.jobs {
		tasks = append(tasks, job.Task)
	}
	secrets, addresses := slices.Sorted(maps.Keys(m.secrets())), m.addresses()
	if out.JSON {
		bodies := []json.RawMessage{}
		for _, task := range tasks {
			body, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(task)
			if err != nil {
				return err
			}
			bodies = append(bodies, body)
		}
		return console.WritePlainJSON(out.Out, struct {
			Tasks    []json.RawMessage `json:"tasks"`
			Warnings []string          `json:"warnings"`
			Secrets  []string          `json:"secrets,omitempty"`
			MailTo   []string          `json:"mail_to,omitempty"`
			Existing int               `json:"already_there,omitempty"`
			Updated  int               `json:"updated,omitempty"`
		}{bodies, m.warnings, secrets, addresses, len(m.existing), m.updated})
	}
	return out.Print(nil, func(p *console.Page) {
		console.Table[*pb.Task]{
			Header: []string{"SCHEDULE", "ZONE", "STATUS", "NAME"},
			Row: func(t *pb.Task) []string {
				return []string{t.EditorPayload.GetCron(), t.Timezone, cmp.Or(t.Status, "ACTIVE"), t.Name}
			},
			Empty: "No new tasks.",
		}.Render(p, tasks)
		if len(secrets) > 0 {
			p.Linef("Credentials go to these secrets: %s.", strings.Join(secrets, ", "))
		}
		if len(addresses) > 0 {
			p.Linef("MAILTO goes to e-mail channels for: %s.", strings.Join(addresses, ", "))
		}
		for _, warning := range m.warnings {
			p.Linef("Warning: %s.", warning)
		}
		if m.updated > 0 {
			p.Linef("Added the channels of --notify to %s from before.", text.Count(m.updated, "task"))
		}
		if dryRun {
			p.Linef("Would create %s. Nothing was changed.", text.Count(len(tasks), "task"))
		} else {
			p.Linef("Created %s; %d already existed. Take the jobs out of cron, or both will run them.", text.Count(len(tasks), "task"), len(m.existing))
		}
	})
}
