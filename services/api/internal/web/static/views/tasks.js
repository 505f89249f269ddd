import { api, everything } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, viewerZone } from "../lib/format.js";
import { kinds, statuses } from "../lib/words.js";
import { outcomeStrip } from "../ui/charts.js";
import { byId } from "../ui/fields.js";
import { filterBar } from "../ui/filters.js";
import { icon } from "../ui/icons.js";
import { heading, iconButton, link } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { table } from "../ui/table.js";
import { deletable, deleteTask, runNow, switchTask, taskStatus } from "../ui/task-actions.js";
import { welcome } from "./starters.js";

/** @type {View} */
export default async function tasks(visit) {
  const [groups, models] = await Promise.all([everything((page) => api.get("/api/build/groups", page)).then(byId), api.get("/api/build/models")]);
  /** @type {[string, string, Record<string, string>][]} */
  const dropdowns = [
    ["kind", "Kind", { "": "Any kind", ...kinds }],
    ["status", "Status", { "": "Any status", ACTIVE: "Active", PAUSED: "Paused" }],
  ];
  if (Object.keys(groups).length) dropdowns.unshift(["group_id", "Group", { "": "Any group", ...groups }]);
  const filters = filterBar(visit, { search: "Search tasks", dropdowns }, () => list.restart());

  /** @param {Api<"Task">} task */
  const name = (task) => [
    link(`/tasks/${task.id}`, { class: "primary-link name" }, task.name),
    h("small.status.muted", icon(task.kind), [kinds[task.kind], groups[task.group_id], task.declared_by === "host" && "Upkeep"].filter(Boolean).join(" · ")),
  ];
  /** @param {Api<"Task">} task @returns {Child} */
  const actions = (task) => [
    iconButton("play", "Run now", () => runNow(task).then(list.reload)),
    iconButton(task.status === "ACTIVE" ? "pause" : "resume", task.status === "ACTIVE" ? "Pause" : "Resume", () => switchTask(task).then(list.reload)),
    !task.declared_by && link(`/tasks/${task.id}/edit`, { class: "button quiet square", "aria-label": "Edit", title: "Edit" }, icon("edit")),
    deletable(task) && iconButton("trash", "Delete", () => deleteTask(task).then(list.reload)),
  ];
  const list = table((cursor) => api.get("/api/build/scheduled-tasks", { ...filters.params(), cursor }), {
    columns: [
      ["Name", name, "lead task"],
      ["Schedule", (task) => [task.human_readable_schedule, task.timezone !== viewerZone && h("small.muted", task.timezone)], "wide bare"],
      ["Status", taskStatus, "tight bare"],
      ["Last run", lastRun, "tight bare"],
      ["Recent", (task) => outcomeStrip(task.recent_statuses), "tight bare"],
      ["Next run", (task) => task.next_run_at && ago(task.next_run_at), "tight muted"],
      ["Actions", actions, "controls"],
    ],
    empty: () => (filters.narrowed() ? empty("No task matches", "Try other words, or fewer filters.") : welcome(models.items)),
    live: { signal: visit.signal, interval: 4000 },
  });
  return [heading("Tasks", "", link("/tasks/new", { class: "button primary", "data-testid": "new-task-button" }, icon("plus"), "New task")), filters.node, list.node];
}

/** @param {Api<"Task">} task */
function lastRun({ last_run: run }) {
  if (!run) return h("span.muted", "Never run");
  const status = statuses[run.status];
  return link(`/runs/${run.id}`, { class: "status", title: status }, icon(run.status), h("span.unseen", status), ago(run.finished_at ?? run.queued_at));
}
