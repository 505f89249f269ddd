import { api, everything } from "../lib/api.js";
import { ago, viewerZone } from "../lib/format.js";
import { useList } from "../lib/list.js";
import { useLoad } from "../lib/load.js";
import { h } from "../lib/preact.js";
import { may, mayChange } from "../lib/teams.js";
import { kinds, statuses } from "../lib/words.js";
import { iconButton } from "../ui/button.js";
import { outcomeStrip } from "../ui/charts.js";
import { byId } from "../ui/fields.js";
import { filter, filterBar, maintenanceSwitch, Search, useFilters } from "../ui/filters.js";
import { icon } from "../ui/icons.js";
import { heading, link } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { pagedTable } from "../ui/table.js";
import { deletable, deleteTask, runNow, switchTask, taskStatus } from "../ui/task-actions.js";
import { Welcome } from "./starters.js";

/** @param {Visit} visit */
export default function Tasks({ me }) {
  const groups = useLoad(() => everything("/api/build/groups").then(byId), []).data ?? {};
  const { values, narrowed, exclude_built_in } = useFilters("q", "group_id", "kind", "status");
  const filters = { ...values, exclude_built_in };
  const list = useList((cursor) => api.get("/api/build/scheduled-tasks", { ...filters, cursor }), { filters, every: 4000, inAddress: true });

  /** @param {Api<"Task">} task */
  const name = (task) => [
    link(`/tasks/${task.id}`, { class: "primary-link name" }, task.name),
    h("small.status.muted", icon(task.kind), [kinds[task.kind], groups[task.group_id], task.declared_by === "host" && "Maintenance"].filter(Boolean).join(" · ")),
  ];
  /** @param {Api<"Task">} task */
  async function remove(task) {
    if (await deleteTask(task)) list.forget(task);
    await list.reload();
  }
  /** @param {Api<"Task">} task */
  const actions = (task) => [
    task.monitor || !may("responder") ? null : iconButton("play", "Run now", (key) => runNow(task, key).then(list.reload)),
    may("responder") && iconButton(task.status === "ACTIVE" ? "pause" : "resume", task.status === "ACTIVE" ? "Pause" : "Resume", () => switchTask(task).then(list.keep).then(list.reload)),
    !task.declared_by && mayChange(task, me) && link(`/tasks/${task.id}/edit`, { class: "button quiet square", "aria-label": "Edit", title: "Edit" }, icon("edit")),
    deletable(task) && may("editor") && iconButton("trash", "Delete", () => remove(task)),
  ];
  return [
    heading("Tasks", "", link("/changes?action=task.deleted", { class: "button quiet" }, "Deleted tasks"), may("editor") && link("/tasks/new", { class: "button primary", "data-testid": "new-task-button" }, icon("plus"), "New task")),
    filterBar(
      h(Search, { label: "Search tasks" }),
      Object.keys(groups).length > 0 && filter("group_id", "Group", { "": "Any group", ...groups }),
      filter("kind", "Kind", { "": "Any kind", ...kinds }),
      filter("status", "Status", { "": "Any status", ACTIVE: "Active", PAUSED: "Paused" }),
      maintenanceSwitch(me),
    ),
    pagedTable(list, {
      columns: [
        ["Name", name, "lead task"],
        ["Schedule", (task) => [task.human_readable_schedule, task.timezone !== viewerZone && h("small.muted", task.timezone)], "wide bare"],
        ["Status", taskStatus, "tight bare"],
        ["Last run", lastRun, "tight bare"],
        ["Recent", (task) => outcomeStrip(task.recent_statuses), "tight bare"],
        ["Next run", (task) => task.next_run_at && ago(task.next_run_at), "tight muted"],
        ["Actions", actions, "controls"],
      ],
      empty: narrowed ? empty("No task matches", "Try other words, or fewer filters.") : h(Welcome, { me }),
    }),
  ];
}

/** @param {Api<"Task">} task */
function lastRun({ last_run: run }) {
  if (!run) return h("span.muted", "Never run");
  const status = statuses[run.status];
  return link(`/runs/${run.id}`, { class: "status", title: status }, icon(run.status), h("span.unseen", status), ago(run.finished_at ?? run.queued_at));
}
