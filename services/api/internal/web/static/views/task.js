import { api, nullIf } from "../lib/api.js";
import { ago, count, date, slot } from "../lib/format.js";
import { useList } from "../lib/list.js";
import { useLoad } from "../lib/load.js";
import { h } from "../lib/preact.js";
import { asLeft, navigate } from "../lib/router.js";
import { currentTeam, may, mayChange } from "../lib/teams.js";
import { atLimit, conditions, kinds, statuses, whyPaused } from "../lib/words.js";
import { button, iconButton } from "../ui/button.js";
import { chartedRuns, runCharts } from "../ui/charts.js";
import { confirmed, reveal } from "../ui/dialog.js";
import { dateJump, endOfDay, filter, sinceFilter, startOfDay, useFilters } from "../ui/filters.js";
import { icon } from "../ui/icons.js";
import { backLink, facts, heading, link, subheading, taskLink, work } from "../ui/parts.js";
import { runTable } from "../ui/runs.js";
import { empty, notice, toast, whenLoaded } from "../ui/states.js";
import { backfill, deletable, deleteTask, pauseUntil, replacePingURL, runNow, switchTask, taskStatus } from "../ui/task-actions.js";
import { transferTask } from "../ui/transfer.js";
import { describeInput } from "./editor/inputs.js";

/** @param {Visit} visit */
export default function TaskPage({ id, me }) {
  const runs = (/** @type {Params} */ params) => api.get("/api/build/scheduled-tasks/{task_id}/runs", { task_id: id, ...params });
  // A deleted task still has its runs.
  const loaded = useLoad(() => Promise.all([api.get("/api/build/scheduled-tasks/{id}", { id }).catch(nullIf(404)), runs({ limit: chartedRuns })]), [], 3000);
  const { values, narrowed } = useFilters("status", "since", "date");
  const history = useList((cursor) => runs({ status: values.status, since: startOfDay(values.since), cursor: cursor || endOfDay(values.date), limit: 25 }), { filters: values, every: 2000, inAddress: true });
  const changed = () => Promise.all([loaded.reload(), history.reload()]);
  return [
    backLink("/tasks", "Tasks"),
    whenLoaded(loaded, ([task, recent]) => [
      task ? summary(task, me, changed) : h(Deleted, { id, me, changed }),
      runCharts(recent.items),
      subheading(
        "Run history",
        "",
        task && !task.monitor && may("responder") && button("Backfill", () => backfill(task).then(changed), { "data-testid": "backfill" }),
        link(`/audit?task_id=${id}`, { class: "button" }, "Audit"),
        filter("status", "Status", { "": "Any status", ...statuses }),
        sinceFilter(),
        dateJump(),
      ),
      runTable(history, { empty: narrowed ? empty("No run matches") : empty("No runs yet", "The first will appear here as it starts.") }),
    ]),
  ];
}

/** @param {string} id */
const historyLink = (id) => link(`/tasks/${id}/history`, { class: "button", "data-testid": "task-history" }, "History");

/** @param {{id: string, me: Api<"User">, changed: () => Promise<unknown>}} props */
function Deleted({ id, me, changed }) {
  const lastRevision = async () => (await api.get("/api/build/scheduled-tasks/{id}/revisions", { id, limit: 1 })).items[0].revision;
  const { data } = useLoad(async () => api.get("/api/build/scheduled-tasks/{id}/revisions/{revision}", { id, revision: await lastRevision() }), []);
  async function restore() {
    const { warnings } = await api.post("/api/build/scheduled-tasks/{id}/restore", { id }, {});
    for (const warning of warnings) toast(warning, "warn");
    await changed();
  }
  const actions = [historyLink(id), data && mayChange(data, me) && button("Restore", restore, { class: "primary", "data-testid": "restore-task" })];
  return heading(data?.name ?? "Deleted task", "This task was deleted, and runs no more. Its past runs are below.", actions);
}

/** @param {Api<"Task">} task @param {Api<"User">} me @param {() => Promise<unknown>} changed */
function summary(task, me, changed) {
  const { id } = task;
  const reset = () => api.post("/api/build/scheduled-tasks/{id}/reset-executions", { id }).then(changed);
  const paused = whyPaused(task);
  const [responds, edits, changes] = [may("responder"), may("editor"), mayChange(task, me)];
  const transfer = changes && [" · ", button("Transfer", () => transferTask(task, me), { class: "link", "data-testid": "transfer-task" })];
  return h(
    "div",
    heading(
      task.name,
      task.description,
      !responds && taskStatus(task),
      responds && button([h("span.track"), taskStatus(task)], () => switchTask(task).then(changed), { class: "quiet toggle", role: "switch", "aria-checked": task.status === "ACTIVE", title: "Pause or resume" }),
      !task.monitor && responds && button("Dry run", (key) => runNow(task, key, true).then(changed), { "data-testid": "dry-run", title: "Try it without changing or sending anything" }),
      !task.monitor && responds && button([icon("play"), "Run now"], (key) => runNow(task, key).then(changed), { "data-testid": "run-now" }),
      historyLink(id),
      !task.declared_by && changes && link(`/tasks/${id}/edit`, { class: "button", "data-testid": "edit-task" }, icon("edit"), "Edit"),
      deletable(task) && edits && iconButton("trash", "Delete", async () => (await deleteTask(task)) && navigate(asLeft("/tasks"))),
    ),
    h(
      "div.stack",
      paused && notice("warn", paused, " ", atLimit(task) && edits && button("Reset the count", reset, { class: "small" })),
      Date.parse(task.budget_exhausted_until) > Date.now() && notice("warn", "Its budget is spent, so slots are skipped until ", date(task.budget_exhausted_until), "."),
      task.warnings.map((warning) => notice("warn", warning)),
      h(
        "div.card.padded.stack",
        facts([
          ["Owner", !task.declared_by && [currentTeam()?.name ?? "You", transfer]],
          ["Schedule", task.human_readable_schedule],
          ["Time zone", task.timezone],
          ["Next run", task.next_run_at ? [slot(task.next_run_at, task.timezone), h("span.muted", " · ", ago(task.next_run_at))] : "None"],
          ["Runs when", task.after.length > 0 && task.after.map((entry) => h(Earlier, { key: entry.task_id, ...entry }))],
          ["Params", task.params.map(({ name }) => name).join(", ")],
          ["Except", task.except_calendars.join(", ")],
          ["Pause", responds && button("Until a time…", () => pauseUntil(task).then(changed), { class: "link", "data-testid": "pause-until" })],
          ["Model", task.model],
          ["Fallback models", task.fallback_models?.join(", ")],
          ["Reasoning effort", task.reasoning_effort],
          task.declared_by ? ["Declared by", task.declared_by === "host" ? "Belfry" : task.declared_by] : task.monitor ? ["Ping URL", edits && button("Replace", () => replacePingURL(task), { class: "link" })] : ["Trigger URL", changes || (edits && task.has_trigger) ? triggerControls(task, changed) : task.has_trigger && "Set"],
          ["Limit", task.max_executions > 0 && `${task.execution_count} of ${count(task.max_executions, "run")}`],
        ]),
        facts([[kinds[task.kind], work(task)]]),
        task.inputs.length > 0 && facts([[task.only_if_changed ? "Inputs, one of which must change for it to run" : "Inputs", task.inputs.map((input) => h("div", describeInput(input)))]]),
      ),
    ),
  );
}

/** @param {Api<"Task">} task @param {() => Promise<unknown>} changed */
function triggerControls({ id, has_trigger }, changed) {
  const route = "/api/build/scheduled-tasks/{id}/trigger";
  const create = () => api.post(route, { id }).then(({ path }) => reveal("A POST to this URL starts a run", location.origin + path));
  const remove = () => confirmed("Remove", "Trigger URL", "Whatever calls it is refused at once.", () => api.delete(route, { id }));
  return [has_trigger ? "Set · " : "None · ", button(has_trigger ? "Remove" : "Make one", () => (has_trigger ? remove() : create()).then(changed), { class: "link" })];
}

/** @param {Api<"After">} after */
function Earlier({ task_id: id, on }) {
  const { data } = useLoad(() => api.get("/api/build/scheduled-tasks/{id}", { id }).catch(nullIf(404)), []);
  return data !== undefined && h("div", taskLink(id, data?.name ?? "A deleted task"), ` ${conditions[on]}`);
}
