package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// SkipWords explain the reasons for a skip.
var SkipWords = map[string]string{
	vocab.SkipPriorInFlight:   "the run before it had not finished",
	vocab.SkipOwnerDisabled:   "Belfry is switched off for the task's owner",
	vocab.SkipMaxConcurrency:  "as many runs as the task allows were unfinished",
	vocab.SkipCalendar:        "the slot is in one of the task's calendars",
	vocab.SkipNotPrimary:      "this executor is not the primary",
	vocab.SkipUpstreamFailed:  "the steps before it did not end as it needs",
	vocab.SkipPaused:          "the task was paused or deleted when its turn in the chain came",
	vocab.SkipBudgetExhausted: "the task's budget was spent",
}

// OutcomeWords spell what an agent reports.
var OutcomeWords = map[string]string{
	vocab.OutcomeDone:        "done",
	vocab.OutcomeNothingToDo: "nothing to do",
	vocab.OutcomeBlocked:     "blocked",
}

// PauseWords explain the reasons for a pause.
var PauseWords = map[string]string{
	vocab.PauseManual:            "`belfry task resume` starts it again",
	vocab.PauseMaxExecutions:     "it reached its most executions; `belfry task reset` starts it again",
	vocab.PauseFailures:          "too many runs in a row failed; `belfry task resume` starts it again",
	vocab.PausePluginUnavailable: "its plugin is unavailable; it resumes by itself when that is back",
	vocab.PauseScheduleInvalid:   "its schedule can no longer be read",
}

// TriggerWords say what started a run.
var TriggerWords = map[string]string{
	vocab.TriggerScheduled: "schedule",
	vocab.TriggerManual:    "run now",
	vocab.TriggerURL:       "its trigger URL",
	vocab.TriggerBackfill:  "backfill",
	vocab.TriggerAfter:     "an earlier step of its chain",
	vocab.TriggerMessage:   "message",
}

// InWords shows a value that a newer server added as it is.
func InWords(words map[string]string, value string) string { return cmp.Or(words[value], value) }

// Outcome says why a run stands as it does, or what it achieved.
func Outcome(run *pb.Run) string {
	switch {
	case run.PingBy != nil && !vocab.Finished(run.Status):
		return "waiting for a ping until " + LocalTime(run.PingBy)
	case run.PingBy != nil && run.Status == vocab.Skipped:
		return run.GetSummary()
	case run.GetSkipReason() == vocab.SkipMissed:
		return text.Count(run.SlotCount, "slot") + " passed before Belfry could start a run"
	case run.GetSkipReason() == vocab.SkipUnchanged:
		return "nothing had changed in " + text.Count(run.SlotCount, "check") + ", the last at " + LocalTime(run.FinishedAt)
	case run.Status == vocab.Skipped:
		return InWords(SkipWords, run.GetSkipReason())
	case run.Status == vocab.Failed:
		return cmp.Or(run.GetErrorDetail(), run.GetErrorClass())
	case run.Status == vocab.AwaitingApproval:
		return "waiting for a decision: see `belfry approval list`"
	case run.Status == vocab.Queued && run.ReadyAt == nil:
		return "waiting for an earlier run to finish"
	case run.Status == vocab.Queued && run.Attempt > 1:
		return "to be tried again at " + LocalTime(run.ReadyAt)
	case run.Status == vocab.Queued:
		return "waiting for an executor"
	case run.CancelRequested && !vocab.Finished(run.Status):
		return "being cancelled"
	default:
		return run.GetSummary()
	}
}

// WithReason adds a reason to a fact, if there is one.
func WithReason(fact, reason string) string {
	if reason == "" {
		return fact
	}
	return fact + ": " + reason
}

// RetentionWords says how long runs are kept.
func RetentionWords(retention *pb.Retention) string {
	var bounds []string
	if days := retention.GetDays(); days > 0 {
		bounds = append(bounds, "for "+text.Count(days, "day"))
	}
	if runs := retention.GetCount(); runs > 0 {
		bounds = append(bounds, fmt.Sprintf("the newest %d", runs))
	}
	return cmp.Or(strings.Join(bounds, ", "), "all, for ever")
}

// UsageWords leaves out the tokens where the model's server did not count them.
func UsageWords(usage *pb.Usage) string {
	calls := text.Count(usage.ModelCalls, "call")
	if usage.InputTokens == 0 && usage.OutputTokens == 0 {
		return calls
	}
	input := text.Count(usage.InputTokens, "token") + " in"
	if usage.CachedInputTokens > 0 {
		input += fmt.Sprintf(" (%d cached)", usage.CachedInputTokens)
	}
	return fmt.Sprintf("%s, %s, %d out", calls, input, usage.OutputTokens)
}

// Dollars shows cents, and as much of a cent as there is, down to a millionth of a dollar.
func Dollars(usd *float64) string {
	if usd == nil {
		return ""
	}
	text := fmt.Sprintf("$%.6f", *usd)
	cents := strings.Index(text, ".") + len(".00")
	return text[:cents] + strings.TrimRight(text[cents:], "0")
}

// If returns the value of a field that is shown only if a condition holds.
func If(holds bool, value string) string {
	if holds {
		return value
	}
	return ""
}

// OnOff spells a switch.
func OnOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// IsOn reads an optional flag that takes on or off.
func IsOn(flag *string) *bool {
	if flag == nil {
		return nil
	}
	return new(*flag == "on")
}

// JSONText returns a value as JSON, for a page.
func JSONText(value proto.Message) string {
	var text strings.Builder
	if err := WriteJSON(&text, value); err != nil {
		return err.Error()
	}
	return text.String()
}

// VariableLines returns NAME=VALUE lines, in the order of the names.
func VariableLines(variables map[string]string) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		lines = append(lines, OneLine(name+"="+variables[name]))
	}
	return strings.Join(lines, "\n")
}

// NeedWords names what a task's new owner lacks. A transfer takes a missing channel off the task, so making one of that name is not enough.
func NeedWords(need *pb.Need) string {
	switch {
	case need.Kind == "operator":
		return "the right to run commands"
	case need.Name == "":
		return "a " + need.Kind
	}
	return "the " + need.Kind + " " + need.Name + If(need.Kind == "channel", ", which must then be chosen for the task again")
}
