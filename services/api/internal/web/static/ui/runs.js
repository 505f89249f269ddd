import { h } from "../lib/dom.js";
import { date, duration, money } from "../lib/format.js";
import { explain, runSeconds, trigger } from "../lib/words.js";
import { link, runStatus } from "./parts.js";
import { table } from "./table.js";

/**
 * A list of runs that keeps itself up to date.
 * @param {(cursor: string) => Promise<Api<"ListRunsResponse">>} load
 * @param {{signal: AbortSignal, empty: () => Child, withTask?: boolean}} options
 */
export function runTable(load, { signal, empty, withTask }) {
  /** @type {import("./table.js").Column<Api<"Run">>[]} */
  const columns = [
    ["Status", (run) => link(`/runs/${run.id}`, { class: "primary-link" }, runStatus(run.status)), "lead tight"],
    ["When", (run) => date(run.scheduled_for ?? run.queued_at, "seconds"), "tight bare"],
    ["Started by", trigger, "tight muted extra"],
    ["Took", took, "tight muted bare"],
    ["Result", (run) => h("span.clamp", explain(run)), "wide muted bare"],
  ];
  if (withTask) columns.splice(1, 0, ["Task", (run) => link(`/tasks/${run.task_id}`, { class: "name" }, run.task_name), "bare task"]);
  return table(load, { columns, empty, row: (run) => ({ "data-run-status": run.status.toLowerCase() }), live: { signal, interval: 2000 } });
}

/** @param {Api<"Run">} run */
function took(run) {
  const seconds = runSeconds(run);
  return [seconds !== null && duration(seconds), run.usage?.cost_usd && money(run.usage.cost_usd)].filter(Boolean).join(" · ");
}
