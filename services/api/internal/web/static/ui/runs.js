import { date, duration, money } from "../lib/format.js";
import { h } from "../lib/preact.js";
import { explain, runSeconds, trigger } from "../lib/words.js";
import { link, runStatus, taskLink } from "./parts.js";
import { pagedTable } from "./table.js";

/** @param {List<Api<"Run">>} list @param {{empty: Child, withTask?: boolean}} options */
export function runTable(list, { empty, withTask }) {
  /** @type {Column<Api<"Run">>[]} */
  const columns = [
    ["Status", (run) => link(`/runs/${run.id}`, { class: "primary-link" }, runStatus(run.status)), "lead tight"],
    ["When", (run) => date(run.scheduled_for ?? run.queued_at, { seconds: true }), "tight bare"],
    ["Started by", trigger, "tight muted extra"],
    ["Took", took, "tight muted bare"],
    ["Result", (run) => h("span.clamp", explain(run)), "wide muted bare"],
  ];
  if (withTask) columns.splice(1, 0, ["Task", (run) => taskLink(run.task_id, run.task_name), "bare task"]);
  return pagedTable(list, { columns, empty, row: (run) => ({ "data-run-status": run.status.toLowerCase() }) });
}

/** @param {Api<"Run">} run */
function took(run) {
  const seconds = runSeconds(run);
  return [seconds !== null && duration(seconds), run.usage?.cost_usd && money(run.usage.cost_usd)].filter(Boolean).join(" · ");
}
