package cli

import pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"

// PolicyFlags say how a task's runs are limited, retried and kept.
type PolicyFlags struct {
	Timeout            *span   `placeholder:"LENGTH" help:"The longest a run may take. Default: 1h for a prompt, else 5m."`
	Concurrency        *string `placeholder:"MODE" help:"singleton (the default) or parallel."`
	MaxConcurrency     *int32  `placeholder:"N" help:"How many runs may be unfinished at once."`
	Scope              *string `placeholder:"SCOPE" help:"Which executors run a slot: any (the default), master_only or all_node."`
	MaxExecutions      *int32  `placeholder:"N" help:"Pause once this many slots have fired."`
	CatchUp            *string `placeholder:"MODE" help:"What becomes of overdue slots: once (the default), skip or all."`
	CatchUpWindow      *span   `placeholder:"LENGTH" help:"How late a slot may still run."`
	Jitter             *span   `placeholder:"LENGTH" help:"Delay scheduled runs by up to this long."`
	MaxAttempts        *int32  `placeholder:"N" help:"Retry a failed run, up to this many attempts in all."`
	Backoff            *span   `placeholder:"LENGTH" help:"The wait before the first retry, then doubled. Default: 10s."`
	MaxBackoff         *span   `placeholder:"LENGTH" help:"The longest wait before a retry. Default: 1h."`
	PauseAfterFailures *int32  `placeholder:"N" help:"Pause after this many failed runs in a row."`
	RetentionFlags
}

func (f *PolicyFlags) fillPolicies(task *pb.Task, m *mask) {
	task.TimeoutSeconds = take(m, "timeout_seconds", f.Timeout.seconds())
	task.Concurrency = take(m, "concurrency", f.Concurrency)
	task.MaxConcurrency = takeOptional(m, "max_concurrency", f.MaxConcurrency)
	task.Scope = take(m, "scope", f.Scope)
	task.MaxExecutions = takeOptional(m, "max_executions", f.MaxExecutions)
	task.CatchUp = take(m, "catch_up", f.CatchUp)
	task.CatchUpWindowSeconds = takeOptional(m, "catch_up_window_seconds", f.CatchUpWindow.seconds())
	task.JitterSeconds = takeOptional(m, "jitter_seconds", f.Jitter.seconds())
	task.PauseAfterFailures = takeOptional(m, "pause_after_failures", f.PauseAfterFailures)
	task.Retention = f.retention(m)
	if f.MaxAttempts != nil || f.Backoff != nil || f.MaxBackoff != nil {
		task.Retry = &pb.Retry{
			MaxAttempts:       take(m, "retry.max_attempts", f.MaxAttempts),
			BackoffSeconds:    take(m, "retry.backoff_seconds", f.Backoff.seconds()),
			MaxBackoffSeconds: take(m, "retry.max_backoff_seconds", f.MaxBackoff.seconds()),
		}
	}
}

// RetentionFlags say how long finished runs are kept, for a task or for the deployment.
type RetentionFlags struct {
	KeepDays *int32 `placeholder:"N" help:"Delete runs after this many days. 0 is no bound."`
	KeepRuns *int32 `placeholder:"N" help:"Keep only this many runs of a task. 0 is no bound."`
}

func (f *RetentionFlags) retention(m *mask) *pb.Retention {
	if f.KeepDays == nil && f.KeepRuns == nil {
		return nil
	}
	return &pb.Retention{Days: take(m, "retention.days", f.KeepDays), Count: take(m, "retention.count", f.KeepRuns)}
}
