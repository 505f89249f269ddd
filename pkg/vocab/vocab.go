// Package vocab names the values of the API's closed sets. They travel as
// strings, so that gRPC and REST spell them alike.
package vocab

// A task's status.
const (
	TaskActive = "ACTIVE"
	TaskPaused = "PAUSED"
)

// A task's kind.
const (
	KindPrompt  = "prompt"
	KindShell   = "shell"
	KindHandler = "handler"
	KindMonitor = "monitor"
)

// Why a task is paused.
const (
	PauseManual            = "manual"
	PauseMaxExecutions     = "max_executions"
	PauseFailures          = "consecutive_failures"
	PausePluginUnavailable = "plugin_unavailable"
	PauseScheduleInvalid   = "schedule_invalid"
)

// A task's concurrency.
const (
	Singleton = "singleton"
	Parallel  = "parallel"
)

// A task's scope.
const (
	ScopeAny        = "any"
	ScopeMasterOnly = "master_only"
	ScopeAllNode    = "all_node"
)

// What becomes of a task's overdue slots.
const (
	CatchUpOnce = "once"
	CatchUpSkip = "skip"
	CatchUpAll  = "all"
)

// A run's status.
const (
	Queued           = "QUEUED"
	Running          = "RUNNING"
	AwaitingApproval = "AWAITING_APPROVAL"
	Succeeded        = "SUCCEEDED"
	Failed           = "FAILED"
	Skipped          = "SKIPPED"
	Cancelled        = "CANCELLED"
)

// Finished reports whether a run with this status will never change again.
func Finished(status string) bool {
	return status == Succeeded || status == Failed || status == Skipped || status == Cancelled
}

// What started a run.
const (
	TriggerScheduled = "SCHEDULED"
	TriggerManual    = "MANUAL_RUN_NOW"
	TriggerBackfill  = "BACKFILL"
	TriggerURL       = "TRIGGER"
	TriggerMessage   = "MESSAGE"
	TriggerAfter     = "AFTER"
)

// Why a slot was skipped.
const (
	SkipPriorInFlight   = "prior_in_flight"
	SkipOwnerDisabled   = "owner_craft_disabled"
	SkipMaxConcurrency  = "max_concurrency"
	SkipNotPrimary      = "not_primary"
	SkipCalendar        = "calendar"
	SkipMissed          = "missed"
	SkipBudgetExhausted = "budget_exhausted"
	SkipUnchanged       = "unchanged"
	SkipUpstreamFailed  = "upstream_failed"
	SkipPaused          = "paused"
)

// How a run failed.
const (
	ClassTaskMissing     = "task_missing"
	ClassSandbox         = "sandbox_wake_failed"
	ClassExecutor        = "executor_error"
	ClassTimeout         = "timeout"
	ClassStuck           = "stuck"
	ClassAgent           = "agent_exception"
	ClassBlocked         = "blocked"
	ClassNoOutcome       = "no_outcome"
	ClassBudgetExceeded  = "budget_exceeded"
	ClassApprovalExpired = "approval_expired"
	ClassInputFailed     = "input_failed"
	ClassNoPing          = "no_ping"
	ClassExitCode        = "exit_code"
	ClassHandler         = "handler_error"
)

// A session's origin.
const (
	OriginScheduled   = "SCHEDULED"
	OriginInteractive = "INTERACTIVE"
)

// Who a transcript's message is from.
const (
	FromUser      = "user"
	FromAssistant = "assistant"
	FromTool      = "tool"
	FromSystem    = "system"
)

// The type of a transcript's message.
const (
	MessageText       = "text"
	MessageToolCall   = "tool_call"
	MessageToolResult = "tool_result"
	MessageNotice     = "notice"
	MessageNote       = "note"
	MessageRetry      = "retry"
)

// A user's role.
const (
	RoleUser  = "user"
	RoleAdmin = "admin"
)

// A member's role in a team. Each may do all that the one before may.
const (
	RoleViewer    = "viewer"
	RoleResponder = "responder"
	RoleEditor    = "editor"
)

// What an owner is.
const (
	OwnerUser = "user"
	OwnerTeam = "team"
)

// TeamHeader is the HTTP header, or gRPC metadata, with the ID of the team that a call is about.
const TeamHeader = "belfry-team"

// A notification's type.
const (
	NotifyFailed         = "scheduled_task_failed"
	NotifyAudit          = "scheduled_task_audit_finding"
	NotifyPaused         = "scheduled_task_paused"
	NotifyApproval       = "scheduled_task_awaiting_approval"
	NotifyBudget         = "scheduled_task_budget_exhausted"
	NotifyNotRun         = "scheduled_task_not_run"
	NotifyDeliveryFailed = "delivery_failed"
)

// A plugin's kind.
const (
	PluginHost = "host"
	PluginGo   = "go"
	PluginWASM = "wasm"
)

// A plugin's status.
const (
	PluginReady    = "ready"
	PluginLoading  = "loading"
	PluginFailed   = "failed"
	PluginDisabled = "disabled"
	PluginGone     = "gone"
)

// The stream of a chunk of a run's log.
const (
	Stdout = "stdout"
	Stderr = "stderr"
)

// The signatures that a trigger can require.
const (
	SignatureGitHub           = "github"
	SignatureStandardWebhooks = "standard_webhooks"
)

// How an earlier task must end for a step of a chain to run.
const (
	OnSuccess = "success"
	OnFailure = "failure"
	OnAlways  = "always"
)

// What a monitor's job signals with a ping.
const (
	PingSuccess = "success"
	PingStart   = "start"
	PingFail    = "fail"
	PingLog     = "log"
)
