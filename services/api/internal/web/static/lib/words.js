import { count, dateText, sentence } from "./format.js";
import { plainText } from "./markdown.js";

/** @type {Choices} */
export const kinds = { prompt: "Prompt", shell: "Command", handler: "Handler", monitor: "Monitor" };

/** @type {Choices} */
export const statuses = {
  QUEUED: "Queued",
  RUNNING: "Running",
  AWAITING_APPROVAL: "Needs approval",
  SUCCEEDED: "Succeeded",
  FAILED: "Failed",
  SKIPPED: "Skipped",
  CANCELLED: "Cancelled",
};

/** @type {Choices} */
export const pauses = {
  max_executions: "Paused, because it has run as often as its limit allows.",
  consecutive_failures: "Paused, because it failed too many times in a row.",
  plugin_unavailable: "Paused, because its plugin is not available.",
  schedule_invalid: "Paused, because its schedule can no longer be read. Edit it to go on.",
};

/** @type {Choices} */
const triggers = { SCHEDULED: "Schedule", MANUAL_RUN_NOW: "Run now", BACKFILL: "Backfill", MESSAGE: "Message", TRIGGER: "Trigger URL", AFTER: "An earlier step" };

/** @type {Choices} */
export const skips = {
  missed: "Belfry could not start it in time.",
  prior_in_flight: "The run before it had not finished.",
  owner_craft_disabled: "Belfry was switched off for the task's owner.",
  max_concurrency: "The task already had as many runs going as it may.",
  not_primary: "Only the primary node runs this task.",
  budget_exhausted: "The task's budget was spent.",
  calendar: "The slot is in one of the task's calendars.",
  unchanged: "No input had changed.",
  upstream_failed: "The steps before it did not end as it needs.",
  paused: "The task was paused or deleted when its turn in the chain came.",
};

/** @type {Choices} */
const errors = {
  task_missing: "The task was deleted",
  sandbox_wake_failed: "The workspace could not be set up",
  executor_error: "The executor could not run it",
  timeout: "It ran out of time",
  stuck: "No executor saw it through",
  agent_exception: "The agent failed",
  blocked: "The agent was blocked",
  budget_exceeded: "It went over its budget",
  no_outcome: "The agent never said how the work went",
  approval_expired: "Nobody answered in time",
  input_failed: "An input could not be read",
  no_ping: "No ping came",
  exit_code: "The command failed",
  handler_error: "The handler failed",
};

/** Why Belfry paused a task, if it did. @param {Api<"Task">} task */
export function whyPaused(task) {
  if (task.pause_reason === "max_executions" && !atLimit(task)) return "Paused at an earlier limit on its runs. It has room for more now, and can be resumed.";
  if (task.paused_until) return `Paused until ${dateText(task.paused_until)}.`;
  return pauses[task.pause_reason];
}

/** @param {Api<"Task">} task */
export const atLimit = (task) => task.max_executions > 0 && task.execution_count >= task.max_executions;

/** @param {string} status */
export const unfinished = (status) => ["QUEUED", "RUNNING", "AWAITING_APPROVAL"].includes(status);

/** @param {Api<"Run">} run */
export const trigger = (run) => (run.dry_run ? "Dry run" : run.ping_by && !run.scheduled_for ? "Ping on no slot" : (triggers[run.trigger_source] ?? run.trigger_source)) + (run.started_by ? ` (${run.started_by})` : "") + (run.attempt > 1 ? `, attempt ${run.attempt}` : "");

/** How long a finished run took, or null. @param {Api<"Run">} run */
export const runSeconds = (run) => (run.started_at && run.finished_at ? (Date.parse(run.finished_at) - Date.parse(run.started_at)) / 1000 : null);

/** Says in plain words what became of a run, or what it waits for. @param {Api<"Run">} run */
export function explain(run) {
  if (run.ping_by && unfinished(run.status)) return `Waiting for a ping until ${dateText(run.ping_by, { seconds: true })}.`;
  if (run.ping_by && run.status === "SKIPPED") return run.summary;
  switch (run.status) {
    case "SKIPPED":
      if (run.skip_reason === "unchanged" && run.slot_count > 1) return `No input had changed in ${count(run.slot_count, "check")}, the last on ${dateText(run.finished_at)}.`;
      return run.skip_reason === "missed" ? `${count(run.slot_count, "slot")} passed without being dispatched.` : (skips[run.skip_reason] ?? run.skip_reason);
    case "QUEUED":
      if (!run.ready_at) return "Waiting for an earlier run to finish.";
      return Date.parse(run.ready_at) > Date.now() + 1000 ? `Not due before ${dateText(run.ready_at, { seconds: true })}.` : "Waiting for a free executor.";
    case "RUNNING":
      return run.cancel_requested ? "Stopping…" : "";
    case "AWAITING_APPROVAL":
      return "Waiting for your decision.";
    case "FAILED":
      // The detail is a sentence that says what the class does, and more.
      return sentence(run.error_detail || `${errors[run.error_class] ?? run.error_class}.`);
    default:
      return run.kind === "prompt" ? withoutMarkdown(run.summary ?? "") : (run.summary ?? "");
  }
}

/** The prose that a summary starts with, up to any table or block of code. The cut at its end can leave a mark unclosed. @param {string} summary */
const withoutMarkdown = (summary) => plainText(summary.split(/\s(?:\|.*\| *:?-{3}|```)/s)[0] || summary).replace(/\*\*|`|^#+ /g, "");

/** How an earlier task must end for a step to run. @type {Choices} */
export const conditions = { success: "succeeds", failure: "fails", always: "succeeds or fails" };
