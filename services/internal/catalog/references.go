package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// CheckTask refuses a task that refers to what its owner cannot use. What it
// referred to before may have been removed since, and that must not keep it from being edited.
func CheckTask(ctx context.Context, q *dbgen.Queries, owner uuid.UUID, task, before *pb.Task) error {
	if err := checkHandler(ctx, q, owner, task.Handler, before.Handler); err != nil {
		return err
	}
	if err := checkSecrets(ctx, q, owner, task, before); err != nil {
		return err
	}
	if err := checkInputs(ctx, q, owner, task.Inputs, before.Inputs); err != nil {
		return err
	}
	if err := requireCalendars(ctx, q, owner, Added(task.ExceptCalendars, before.ExceptCalendars)); err != nil {
		return err
	}
	if secret := task.Trigger.GetSecret(); secret != "" && secret != before.Trigger.GetSecret() {
		if err := requireSecrets(ctx, q, owner, "trigger.secret", []string{secret}); err != nil {
			return err
		}
	}
	return CheckAgent(ctx, q, owner, task, before)
}

// Added returns the references that an edit brings in.
func Added(now, before []string) []string {
	return slices.DeleteFunc(slices.Clone(now), func(ref string) bool { return slices.Contains(before, ref) })
}

// checkInputs refuses a new or changed input that names an app or a secret which is not there.
func checkInputs(ctx context.Context, q *dbgen.Queries, owner uuid.UUID, inputs, before []*pb.Input) error {
	for i, in := range inputs {
		if slices.ContainsFunc(before, func(old *pb.Input) bool { return proto.Equal(old, in) }) {
			continue
		}
		var err error
		switch field := fmt.Sprint("inputs.", i); {
		case in.App != nil:
			err = requireApp(ctx, q, owner, field+".app.name", in.App.Name)
		case in.Shell != nil:
			err = requireSecrets(ctx, q, owner, field+".shell.secrets", slices.Collect(maps.Values(in.Shell.Secrets)))
		case in.Git.GetSecret() != "":
			err = requireSecrets(ctx, q, owner, field+".git.secret", []string{in.Git.GetSecret()})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func requireApp(ctx context.Context, q *dbgen.Queries, owner uuid.UUID, field, name string) error {
	rows, err := q.EnabledIntegrations(ctx, owner)
	if err == nil && !slices.ContainsFunc(rows, func(row dbgen.Integration) bool { return row.Kind == vocab.IntegrationApp && row.Name == name }) {
		return fault.Invalid(field, "no app named %.80q is available: an admin can register one", name)
	}
	return err
}

// CheckAgent refuses a task that names a model which its owner cannot use, or newly names such an integration.
func CheckAgent(ctx context.Context, q *dbgen.Queries, owner uuid.UUID, task, before *pb.Task) error {
	if err := checkModel(ctx, q, task); err != nil {
		return err
	}
	if task.AgentId == nil && len(task.PreApprovedAppIds)+len(task.PreApprovedMcpServerIds)+len(task.Integrations) == 0 {
		return nil
	}
	rows, err := q.EnabledIntegrations(ctx, owner)
	if err != nil {
		return err
	}
	for _, target := range Added(task.Integrations, before.GetIntegrations()) {
		if target != vocab.NoIntegrations && !slices.ContainsFunc(rows, func(row dbgen.Integration) bool { return row.Kind+":"+row.Name == target }) {
			return fault.Invalid("integrations", "%.80q is not an app or MCP server that is available", target)
		}
	}
	check := func(field, kind, what string, ids ...string) error {
		for _, id := range ids {
			if !slices.ContainsFunc(rows, func(row dbgen.Integration) bool { return row.Kind == kind && row.ID.String() == id }) {
				return fault.Invalid(field, "%.80q is not the ID of an %s that is available", id, what)
			}
		}
		return nil
	}
	if task.AgentId != nil && *task.AgentId != before.GetAgentId() {
		err = check("agent_id", vocab.IntegrationAgent, "agent", *task.AgentId)
	}
	return fault.First(err,
		check("pre_approved_app_ids", vocab.IntegrationApp, "app", Added(task.PreApprovedAppIds, before.GetPreApprovedAppIds())...),
		check("pre_approved_mcp_server_ids", vocab.IntegrationMCP, "MCP server", Added(task.PreApprovedMcpServerIds, before.GetPreApprovedMcpServerIds())...))
}
