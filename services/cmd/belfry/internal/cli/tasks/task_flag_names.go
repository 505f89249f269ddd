package tasks

import (
	"slices"

	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// FlagNames maps a task's fields to the flags that set them.
func FlagNames() console.FlagNames {
	names := console.FlagNames{
		"prompt": "--prompt", "shell.command": "--shell", "handler.ref": "--handler", "retention.days": "--keep-days", "retention.count": "--keep-runs",
		"retry.max_attempts": "--max-attempts", "retry.backoff_seconds": "--backoff", "retry.max_backoff_seconds": "--max-backoff",
		"budget.max_model_calls": "--max-model-calls", "budget.max_tokens": "--max-tokens", "budget.max_usd": "--max-usd",
		"budget.daily_usd": "--daily-usd", "budget.monthly_usd": "--monthly-usd", "idempotency_key": "--idempotency-key",
		"monitor.grace_seconds": "--grace", "trigger.signature": "--trigger-signature", "trigger.secret": "--trigger-secret",
	}
	for flag, path := range Clearable {
		if !slices.Contains([]string{"retry", "retention", "budget"}, flag) {
			names[path] = "--" + flag
		}
	}
	return names
}

// flagNames adds the fields that stand for one flag or another, by which of them was given.
func (f *TaskFlags) flagNames() console.FlagNames {
	names := FlagNames()
	names["paused_until"] = f.pausedUntilFlag()
	if f.PromptFile != nil {
		names["prompt"] = "--prompt-file"
	}
	for flag, given := range map[string]bool{"--cron": f.Cron != nil, "--every": f.Every != nil, "--daily": f.Daily != nil, "--at": f.At != nil} {
		if given {
			for _, name := range []string{"editor_payload", "expression", "cron", "every", "time_of_day"} {
				names[name], names["editor_payload."+name] = flag, flag
			}
		}
	}
	if f.Every != nil {
		names["time_of_day"], names["editor_payload.time_of_day"] = "--time-of-day", "--time-of-day"
	}
	return names
}
