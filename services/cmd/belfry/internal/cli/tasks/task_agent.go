package tasks

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// AgentFlags say what answers a prompt, and what it may do and use, in a task or in a session.
type AgentFlags struct {
	Model *string `xor:"engine" placeholder:"VENDOR/NAME" help:"One of 'belfry model list'."`
	Agent *string `xor:"engine" placeholder:"AGENT" help:"An outside agent's name or ID, in place of the built-in one."`
	console.ToolPolicyFlag
	AllowedHost   []string `placeholder:"HOST" help:"A host to reach without asking: example.org, *.example.org, host:port or *. Repeatable; replaces the list."`
	Integration   []string `placeholder:"KIND:NAME" help:"Offer only these, such as app:crm or mcp:files, or none. Repeatable; replaces the list. Default: all."`
	MaxModelCalls *int32   `placeholder:"N" help:"The most model calls in a run. Default: 100."`
	MaxTokens     *int32   `placeholder:"N" help:"The most tokens in a run, in and out together. 0 is no limit."`
	MaxUSD        *float64 `placeholder:"USD" help:"The most that a run may cost. 0 is no limit."`
}

// FillAgent sets the fields that the flags give, and notes them in the mask.
func (f *AgentFlags) FillAgent(ctx context.Context, r *console.Remote, task *pb.Task, m *console.Mask, saved *pb.Task) error {
	task.ToolPolicy = f.FillToolPolicy(m, saved.ToolPolicy)
	task.AllowedHosts, task.Integrations = console.TakeList(m, "allowed_hosts", f.AllowedHost), console.TakeList(m, "integrations", f.Integration)
	if f.MaxModelCalls != nil || f.MaxTokens != nil || f.MaxUSD != nil {
		task.Budget = &pb.Budget{
			MaxModelCalls: console.TakeOptional(m, "budget.max_model_calls", f.MaxModelCalls),
			MaxTokens:     console.TakeLimit(m, "budget.max_tokens", f.MaxTokens),
			MaxUsd:        console.TakeLimit(m, "budget.max_usd", f.MaxUSD),
		}
	}
	if f.Model == nil && f.Agent == nil {
		return nil
	}
	// Choosing one of the two drops the other.
	task.Model, *m = f.Model, append(*m, "model", "agent_id")
	if f.Agent == nil {
		return nil
	}
	id, err := r.IntegrationID(ctx, vocab.IntegrationAgent, *f.Agent)
	task.AgentId = &id
	return err
}

// UnattendedFlags are the agent's flags that only a task has.
type UnattendedFlags struct {
	ReasoningEffort *string         `placeholder:"LEVEL" help:"How hard the model thinks: none, minimal, low, medium, high, xhigh or max. Default: the model's own."`
	FallbackModel   []string        `placeholder:"VENDOR/NAME" help:"A model that takes over when the one before it fails. Repeatable; replaces the list."`
	PreApproveApp   []string        `placeholder:"APP" help:"An app, by name or ID, that needs no approval. Repeatable; replaces the list."`
	PreApproveMCP   []string        `placeholder:"SERVER" help:"The same, for an MCP server."`
	ApprovalTimeout *console.Length `placeholder:"LENGTH" help:"How long an approval waits. Default: 1d."`
	DailyUSD        *float64        `placeholder:"USD" help:"The most that the task's runs may cost in a day. 0 is no limit."`
	MonthlyUSD      *float64        `placeholder:"USD" help:"The same, for a calendar month."`
}

func (f *UnattendedFlags) fillUnattended(ctx context.Context, r *console.Remote, task *pb.Task, m *console.Mask) (err error) {
	task.ReasoningEffort, task.FallbackModels = console.TakeOptional(m, "reasoning_effort", f.ReasoningEffort), console.TakeList(m, "fallback_models", f.FallbackModel)
	task.ApprovalTimeoutSeconds = console.TakeOptional(m, "approval_timeout_seconds", f.ApprovalTimeout.Seconds())
	if f.DailyUSD != nil || f.MonthlyUSD != nil {
		task.Budget = cmp.Or(task.Budget, &pb.Budget{})
		task.Budget.DailyUsd = console.TakeLimit(m, "budget.daily_usd", f.DailyUSD)
		task.Budget.MonthlyUsd = console.TakeLimit(m, "budget.monthly_usd", f.MonthlyUSD)
	}
	lookUp := func(path, kind string, refs []string) ([]string, error) {
		return console.IDs(ctx, console.TakeList(m, path, refs), func(ctx context.Context, ref string) (string, error) {
			return r.IntegrationID(ctx, kind, ref)
		})
	}
	if task.PreApprovedAppIds, err = lookUp("pre_approved_app_ids", vocab.IntegrationApp, f.PreApproveApp); err != nil {
		return err
	}
	task.PreApprovedMcpServerIds, err = lookUp("pre_approved_mcp_server_ids", vocab.IntegrationMCP, f.PreApproveMCP)
	return err
}

// agentFields describes a prompt's settings. It names integrations as policies do, and one that is gone by its ID.
func agentFields(ctx context.Context, r *console.Remote, task *pb.Task) ([]console.Field, error) {
	if task.Prompt == nil {
		return nil, nil
	}
	names := map[string]string{}
	for i, err := range r.AllIntegrations(ctx, nil) {
		if err != nil {
			return nil, err
		}
		names[i.Id] = i.Kind + ":" + i.Name
	}
	var preApproved []string
	for _, id := range slices.Concat(task.PreApprovedAppIds, task.PreApprovedMcpServerIds) {
		preApproved = append(preApproved, console.InWords(names, id))
	}
	var approvalTimeout, spent string
	if task.ApprovalTimeoutSeconds != nil {
		approvalTimeout = console.Length(*task.ApprovalTimeoutSeconds).String()
	}
	if task.BudgetExhaustedUntil.AsTime().After(time.Now()) {
		spent = "slots are skipped until " + console.LocalTime(task.BudgetExhaustedUntil)
	}
	return []console.Field{
		{"Model", task.GetModel()},
		{"Fallback models", strings.Join(task.FallbackModels, ", ")},
		{"Reasoning effort", task.GetReasoningEffort()},
		{"Agent", console.InWords(names, task.GetAgentId())},
		{"Tool policy", console.PolicyWords(task.ToolPolicy)},
		{"Allowed hosts", strings.Join(task.AllowedHosts, ", ")},
		{"Integrations", strings.Join(task.Integrations, ", ")},
		{"Pre-approved", strings.Join(preApproved, ", ")},
		{"Approvals wait", approvalTimeout},
		{"Budget", budgetWords(task.Budget)},
		{"Budget spent", spent},
	}, nil
}

func budgetWords(budget *pb.Budget) string {
	if budget == nil {
		return ""
	}
	var limits []string
	if budget.MaxModelCalls != nil {
		limits = append(limits, text.Count(*budget.MaxModelCalls, "model call")+" a run")
	}
	if budget.MaxTokens != nil {
		limits = append(limits, text.Count(*budget.MaxTokens, "token")+" a run")
	}
	money := func(usd *float64, period string) {
		if usd != nil {
			limits = append(limits, console.Dollars(usd)+" a "+period)
		}
	}
	money(budget.MaxUsd, "run")
	money(budget.DailyUsd, "day")
	money(budget.MonthlyUsd, "month")
	return strings.Join(limits, ", ")
}
