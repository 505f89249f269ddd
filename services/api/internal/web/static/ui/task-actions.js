import { api } from "../lib/api.js";
import { count } from "../lib/format.js";
import { h } from "../lib/preact.js";
import { ask, confirmed, confirmedRemoval, reveal } from "./dialog.js";
import { halves, instant, select, text } from "./fields.js";
import { chip, link } from "./parts.js";
import { toast } from "./states.js";

/** @param {Api<"Task">} task */
export function taskStatus({ status, pause_reason, next_run_at, cron_expression }) {
  if (status !== "ACTIVE") return chip(pause_reason === "manual" ? "plain" : "warn", "Paused", "task-status-paused");
  return next_run_at || cron_expression === "@manual" ? chip("good", "Active", "task-status-active") : chip("plain", "Finished", "task-status-finished");
}

/** A control for each of a task's params. @param {Api<"Param">[]} params */
function paramFields(params) {
  return params.map(({ name, description, required, choices, default: fallback }) => {
    const options = { required, hint: description || undefined, initial: fallback };
    const offered = Object.fromEntries([...(fallback == null ? [["", "Choose"]] : []), ...choices.map((choice) => [choice, choice])]);
    return choices.length ? select(`params.${name}`, name, offered, options) : text(`params.${name}`, name, options);
  });
}

/** Leaves out the params that were left empty and have no default. @param {Draft} draft @param {Api<"Param">[]} params */
function paramValues(draft, params) {
  const typed = draft.body().params ?? {};
  return Object.fromEntries(params.flatMap(({ name, default: fallback }) => (typed[name] || fallback != null ? [[name, typed[name] ?? ""]] : [])));
}

/** Asks first for the values of any params. @param {{id: string, name?: string, params?: Api<"Param">[]}} task @param {string} idempotency_key @param {boolean} [dry_run] */
export async function runNow({ id, name, params = [] }, idempotency_key, dry_run) {
  const start = (/** @type {Record<string, string>} */ values) => api.post("/api/build/scheduled-tasks/{id}/run-now", { id }, { idempotency_key, dry_run, params: values });
  const form = { title: `Run “${name}”`, action: dry_run ? "Dry run" : "Run now", fields: () => paramFields(params) };
  const started = params.length ? await ask({ ...form, submit: (draft) => start(paramValues(draft, params)) }) : { answer: await start({}) };
  if (!started) return;
  const { run_id, status } = started.answer;
  toast([status === "SKIPPED" ? "The run was skipped. " : `The ${dry_run ? "dry run" : "run"} is queued. `, link(`/runs/${run_id}`, {}, "Open it")]);
}

/** Pauses an active task, and resumes a paused one. @param {Api<"Task">} task */
export function switchTask({ id, status }) {
  return api.patch("/api/build/scheduled-tasks/{id}", { id }, { status: status === "ACTIVE" ? "PAUSED" : "ACTIVE" });
}

/** @param {Api<"Task">} task */
export function pauseUntil({ id, paused_until }) {
  return ask({
    title: "Pause for a while",
    action: "Pause",
    saved: { paused_until },
    fields: () => instant("paused_until", "Resume on", { required: true }),
    submit: (draft) => api.patch("/api/build/scheduled-tasks/{id}", { id }, draft.body()),
  });
}

/** Shows the ping URL of an answer that has one. @template {{ping_path?: string}} T @param {T} answer */
export async function revealPingURL(answer) {
  if (answer.ping_path) await reveal("Have the job call this URL", location.origin + answer.ping_path);
  return answer;
}

/** @param {Api<"Task">} task */
export async function replacePingURL({ id }) {
  await confirmed("Replace", "Ping URL", "The job's pings are refused until it has the new one.", async () => {
    void revealPingURL(await api.post("/api/build/scheduled-tasks/{id}/ping-path", { id }));
  });
}

/** @param {Api<"Task">} task */
export function deleteTask({ id, name }) {
  const consequences = { always: "It stops, and loses its memory, grants and trigger URL. Its past runs stay readable, and it can be restored.", toTasks: "These run after it, and will no longer start until you edit them." };
  let deleted = false;
  const remove = (/** @type {Params} */ params) => api.delete("/api/build/scheduled-tasks/{id}", { id, ...params }).then(() => (deleted = true));
  return confirmedRemoval("Delete", name, consequences, remove).then(() => deleted);
}

/** @param {Api<"Task">} task */
export async function backfill({ id, params }) {
  const made = await ask({
    title: "Backfill",
    action: "Queue the runs",
    saved: { to: new Date(new Date().setSeconds(0, 0)).toISOString() },
    fields: () => [
      h("p.muted.broad", "Each slot of this period that has not run gets a run, oldest first."),
      halves(instant("from", "From", { required: true }), instant("to", "Until", { required: true })),
      paramFields(params),
    ],
    submit: (draft) => api.post("/api/build/scheduled-tasks/{id}/backfill", { id }, { ...draft.body(), params: paramValues(draft, params) }),
  });
  if (made) toast(`Queued ${count(made.answer.queued, "run")}. ${count(made.answer.already_ran, "slot")} had already run.`);
}

/** A task that a plugin declares stays for as long as the plugin does. @param {Api<"Task">} task */
export const deletable = (task) => !task.declared_by || task.pause_reason === "plugin_unavailable";
