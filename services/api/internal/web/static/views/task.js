import { api, ApiError } from "../lib/api.js";
import { h, keyed } from "../lib/dom.js";
import { ago, count, date } from "../lib/format.js";
import { poll } from "../lib/poll.js";
import { navigate } from "../lib/router.js";
import { kinds, pauses, statuses } from "../lib/words.js";
import { chartedRuns, runCharts } from "../ui/charts.js";
import { confirmed, reveal } from "../ui/dialog.js";
import { dropdown } from "../ui/fields.js";
import { icon } from "../ui/icons.js";
import { backLink, button, facts, heading, iconButton, link, subheading } from "../ui/parts.js";
import { runTable } from "../ui/runs.js";
import { empty, notice } from "../ui/states.js";
import { deletable, deleteTask, runNow, switchTask, taskStatus } from "../ui/task-actions.js";

/** @type {View} */
export default async function taskPage({ id, signal }) {
  const [top, charts] = [h("div"), h("div")];
  const changed = () => Promise.all([refresh(), history.reload()]);
  const showTask = keyed(top, (/** @type {Api<"Task"> | null} */ task) => (task ? overview(task, changed) : deleted()));
  const showCharts = keyed(charts, runCharts);

  async function refresh() {
    const [task, recent] = await Promise.all([
      // A deleted task still has its runs.
      api.get("/api/build/scheduled-tasks/{id}", { id }).catch((error) => (error instanceof ApiError && error.status === 404 ? null : Promise.reject(error))),
      api.get("/api/build/scheduled-tasks/{task_id}/runs", { task_id: id, limit: chartedRuns }),
    ]);
    showTask([task]);
    showCharts([recent.items]);
    return task !== null;
  }

  if (await refresh()) poll(signal, 4000, refresh);
  const status = dropdown({ "": "Any status", ...statuses }, "", { "aria-label": "Status", onchange: () => history.restart() });
  const history = runTable((cursor) => api.get("/api/build/scheduled-tasks/{task_id}/runs", { task_id: id, status: status.value, cursor, limit: 25 }), {
    signal,
    empty: () => (status.value ? empty("No run has that status") : empty("No runs yet", "The first will appear here as it starts.")),
  });
  return [backLink("/tasks", "Tasks"), top, charts, subheading("Run history", "", link(`/audit?task_id=${id}`, { class: "button" }, "Audit"), status), history.node];
}

const deleted = () => heading("Deleted task", "It runs no more. Its past runs are below.");

/** @param {Api<"Task">} task @param {() => Promise<unknown>} changed */
function overview(task, changed) {
  const { id, shell, handler } = task;
  const work = task.prompt ?? shell?.command ?? `${handler.ref} ${JSON.stringify(handler.params ?? {})}`;
  const toggle = { class: "quiet toggle", role: "switch", "aria-checked": String(task.status === "ACTIVE"), "aria-label": "Active" };
  const reset = () => api.post("/api/build/scheduled-tasks/{id}/reset-executions", { id }).then(changed);
  return h(
    "div",
    heading(
      task.name,
      task.description,
      button([h("span.track"), taskStatus(task)], () => switchTask(task).then(changed), toggle),
      button([icon("play"), "Run now"], () => runNow(task).then(changed), { "data-testid": "run-now" }),
      !task.declared_by && link(`/tasks/${id}/edit`, { class: "button", "data-testid": "edit-task" }, icon("edit"), "Edit"),
      deletable(task) && iconButton("trash", "Delete", async () => (await deleteTask(task)) && navigate("/tasks")),
    ),
    h(
      "div.stack",
      pauses[task.pause_reason] && notice("warn", pauses[task.pause_reason], " ", task.pause_reason === "max_executions" && button("Reset the count", reset, { class: "small" })),
      Date.parse(task.budget_exhausted_until) > Date.now() && notice("warn", "Its budget is spent, so slots are skipped until ", date(task.budget_exhausted_until), "."),
      task.warnings.map((warning) => notice("warn", warning)),
      h(
        "section.card.padded.stack",
        facts([
          ["Schedule", task.human_readable_schedule],
          ["Time zone", task.timezone],
          ["Next run", task.next_run_at ? [date(task.next_run_at), h("span.muted", " · ", ago(task.next_run_at))] : "None"],
          ["Model", task.model],
          task.declared_by ? ["Declared by", task.declared_by === "host" ? "Belfry" : task.declared_by] : ["Trigger URL", triggerControls(task, changed)],
          ["Limit", task.max_executions > 0 && `${task.execution_count} of ${count(task.max_executions, "run")}`],
        ]),
        facts([[kinds[task.kind], h(task.prompt ? "div.verbatim.work" : "pre.work", { tabindex: 0 }, work)]]),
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
