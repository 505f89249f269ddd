import { api } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { filterBar } from "../../ui/filters.js";
import { link } from "../../ui/parts.js";
import { failure, loading, notice } from "../../ui/states.js";
import { auditHeading, report } from "./report.js";

/** @type {View} */
export default async function history(visit) {
  const task_id = visit.query.get("task_id");
  const result = h("div");
  const periods = { "": "The last 30 days", week: "The last 7 days", quarter: "The last 90 days", year: "The last year" };
  const filters = filterBar(visit, { dropdowns: [["period", "Period", periods]], kept: { task_id } }, refresh);
  let latest = 0;

  async function refresh() {
    const call = ++latest;
    const { period, exclude_built_in } = filters.params();
    const days = { week: 7, quarter: 90, year: 365 }[String(period)];
    const from = days && new Date(Date.now() - days * 86_400_000).toISOString();
    fill(result, loading());
    const view = await api.get("/api/build/audit", { task_id, from, exclude_built_in: exclude_built_in && !task_id }).then(report, (error) => failure(error, refresh));
    if (call === latest) fill(result, view);
  }

  refresh();
  return [auditHeading("/audit"), filters.node, h("div.stack", task_id && notice("info", "This is the audit of one task. ", link("/audit", "Audit all tasks")), result)];
}
