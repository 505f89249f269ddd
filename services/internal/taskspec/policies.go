package taskspec

import (
	"cmp"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

const (
	hour = 60 * 60
	day  = 24 * hour

	maxTimeoutSeconds = 7 * day
	maxConcurrency    = 10_000
	maxCount          = 1_000_000_000
	maxWindowSeconds  = 31 * day
	maxAttempts       = 100
	maxBackoffSeconds = day
	maxRetentionDays  = 36_500

	defaultConcurrency    = 10
	defaultBackoffSeconds = 10
	// defaultSkipWindow is far more than a busy dispatcher is ever late by.
	defaultSkipWindow = 10
)

func defaultTimeout(task *pb.Task) int32 {
	if task.Prompt != nil {
		return hour
	}
	return 5 * 60
}

func (s *Spec) checkPolicies() error {
	task := s.Task
	task.TimeoutSeconds = cmp.Or(task.TimeoutSeconds, defaultTimeout(task))
	err := fault.First(
		fault.Between("timeout_seconds", task.TimeoutSeconds, 1, maxTimeoutSeconds),
		s.checkConcurrency(),
		fault.OneOf("scope", &task.Scope, vocab.ScopeAny, vocab.ScopeAny, vocab.ScopeMasterOnly, vocab.ScopeAllNode),
		fault.Between("max_executions", task.GetMaxExecutions(), 0, maxCount),
		fault.OneOf("catch_up", &task.CatchUp, vocab.CatchUpOnce, vocab.CatchUpOnce, vocab.CatchUpSkip, vocab.CatchUpAll),
		fault.Between("catch_up_window_seconds", task.GetCatchUpWindowSeconds(), 0, maxWindowSeconds),
		checkRetry(task.Retry),
		fault.Between("pause_after_failures", task.GetPauseAfterFailures(), 0, maxCount),
		CheckRetention(task.Retention),
		checkNotify(task.Notify),
	)
	var window int32 = day
	if task.CatchUp == vocab.CatchUpSkip {
		window = defaultSkipWindow
	}
	s.Rules.Scope, s.Rules.MaxExecutions = task.Scope, int(task.GetMaxExecutions())
	s.Rules.CatchUp, s.Rules.CatchUpWindow = task.CatchUp, seconds(cmp.Or(task.GetCatchUpWindowSeconds(), window))
	return err
}

func (s *Spec) checkConcurrency() error {
	task, implied := s.Task, vocab.Singleton
	if task.GetMaxConcurrency() > 1 {
		implied = vocab.Parallel
	}
	if err := fault.OneOf("concurrency", &task.Concurrency, implied, vocab.Singleton, vocab.Parallel); err != nil {
		return err
	}
	s.Rules.Parallel, s.Rules.MaxInFlight = task.Concurrency == vocab.Parallel, 1
	if s.Rules.Parallel {
		task.MaxConcurrency = cmp.Or(task.MaxConcurrency, new(int32(defaultConcurrency)))
		s.Rules.MaxInFlight = int(*task.MaxConcurrency)
	} else if implied == vocab.Parallel {
		return fault.Invalid("max_concurrency", "needs concurrency to be parallel")
	}
	if task.MaxConcurrency == nil {
		return nil
	}
	return fault.Between("max_concurrency", *task.MaxConcurrency, 1, maxConcurrency)
}

func checkRetry(retry *pb.Retry) error {
	if retry == nil {
		return nil
	}
	retry.BackoffSeconds = cmp.Or(retry.BackoffSeconds, defaultBackoffSeconds)
	retry.MaxBackoffSeconds = cmp.Or(retry.MaxBackoffSeconds, max(hour, retry.BackoffSeconds))
	return fault.First(
		fault.Between("retry.max_attempts", retry.MaxAttempts, 1, maxAttempts),
		fault.Between("retry.backoff_seconds", retry.BackoffSeconds, 1, maxBackoffSeconds),
		fault.Between("retry.max_backoff_seconds", retry.MaxBackoffSeconds, retry.BackoffSeconds, maxBackoffSeconds),
	)
}

// CheckRetention refuses bounds that are out of range.
func CheckRetention(retention *pb.Retention) error {
	return fault.First(
		fault.Between("retention.days", retention.GetDays(), 0, maxRetentionDays),
		fault.Between("retention.count", retention.GetCount(), 0, maxCount),
	)
}
