package input

import (
	"context"
	"fmt"
	"slices"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/apptool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/repo"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/sessions"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// An entry is one input of a job.
type entry struct {
	name, kind string
	// definition is a digest of all that the task says about the input.
	definition string
	source     Source
}

// A reading is a source that has no way to tell what has changed but to be read again.
type reading func(context.Context) ([]byte, error)

func (read reading) Gather(ctx context.Context, _ core.Snapshot) (core.Snapshot, error) {
	content, err := read(ctx)
	return core.Snapshot{Content: append([]byte{}, content...)}, err
}

// entries returns the task's inputs in order, and then a trigger's body.
func (g *Gatherer) entries(job runner.Job) (entries []entry) {
	for _, in := range job.Task.Inputs {
		kind := taskspec.InputKind(in)
		entries = append(entries, entry{in.Name, kind, messageDigest(in), g.source(job, kind, in)})
	}
	if job.Input.Body != nil {
		body := reading(func(context.Context) ([]byte, error) { return job.Input.Body, nil })
		entries = append(entries, entry{core.TriggerInput, core.InputTrigger, core.InputTrigger, body})
	}
	return entries
}

func (g *Gatherer) source(job runner.Job, kind string, in *pb.Input) Source {
	switch kind {
	case core.InputPage:
		return page{g.Client, in.GetUrl(), in.GetSelector()}
	case core.InputFeed:
		return feed{g.Client, in.GetFeed()}
	case core.InputApp:
		return app{func(ctx context.Context) ([][]byte, error) { return g.appPages(ctx, job, in.App) }, in.GetJq()}
	case core.InputGit:
		return g.repository(job, in.Git)
	}
	return reading(func(ctx context.Context) ([]byte, error) {
		if kind != core.InputCommand || g.Commands == nil {
			return nil, fmt.Errorf("the executor %s does not serve this kind of input", job.Node)
		}
		return g.Commands.Capture(ctx, job, in.Shell, MaxBytes)
	})
}

// appPages treats an app that an input names as pre-approved, so that an admin's policy binds it as it binds the agent.
func (g *Gatherer) appPages(ctx context.Context, job runner.Job, in *pb.AppInput) ([][]byte, error) {
	now, err := g.Store.Sessions.Authority(ctx, &sessions.Turn{TaskID: job.TaskID})
	if err != nil {
		return nil, storeError{err}
	}
	i := slices.IndexFunc(now.Integrations, func(i catalog.Integration) bool { return i.Kind == vocab.IntegrationApp && i.Name == in.Name })
	if i < 0 {
		return nil, fmt.Errorf("the app %s has been deleted or disabled, or is only for other teams", in.Name)
	}
	sealed := now.Integrations[i]
	opened, err := sealed.Open(ctx, g.Vault)
	if err != nil {
		return nil, err
	}
	allow := func(target, path string) error {
		for _, task := range []*pb.Task{job.Task, now.Task} {
			rules := policy.ToolRules{Admin: now.TenantPolicy, Task: task.GetToolPolicy(), PreApproved: []string{sealed.Target()}, SavedByAdmin: now.SavedByAdmin}
			if rule, _ := rules.Decide(target, path); rule != vocab.Always {
				return fmt.Errorf("the policy for %s %s is %s, and an input needs ALWAYS", target, path, rule)
			}
		}
		return nil
	}
	guard := g.Guard
	guard.AllowPrivate = sealed.Trusted
	return apptool.Pages(ctx, apptool.App{Name: opened.Name, BaseURL: opened.Url, Header: opened.Header, Credential: opened.Credential, Guard: guard}, in.Path, MaxBytes, allow)
}

// A repository's content is the commit that its ref names. It is cloned only if the run goes ahead.
type repository func(context.Context) (repo.Remote, error)

func (g *Gatherer) repository(job runner.Job, in *pb.GitInput) repository {
	return func(ctx context.Context) (repo.Remote, error) {
		remote := repo.Remote{URL: in.Url, Ref: in.GetRef(), Guard: g.Guard}
		if in.Secret == nil {
			return remote, nil
		}
		secrets, err := g.Store.Catalog.OpenSecrets(ctx, g.Vault, job.OwnerID, []string{in.GetSecret()})
		remote.Credential = secrets[in.GetSecret()]
		return remote, err
	}
}

func (open repository) Gather(ctx context.Context, last core.Snapshot) (core.Snapshot, error) {
	remote, err := open(ctx)
	if err != nil {
		return last, err
	}
	commit, err := remote.Head(ctx)
	return core.Snapshot{Content: []byte(commit + "\n")}, explain(err)
}

func (open repository) clone(ctx context.Context, at core.Snapshot, dir string) error {
	remote, err := open(ctx)
	if err != nil {
		return err
	}
	return explain(remote.Clone(ctx, strings.TrimSpace(string(at.Content)), dir))
}
