import { h } from "../../lib/dom.js";
import { count, date, duration, sentence } from "../../lib/format.js";
import { chip, facts, heading, link, subheading, tabLinks } from "../../ui/parts.js";
import { empty, notice } from "../../ui/states.js";
import { inPages, table } from "../../ui/table.js";
import { heatMap } from "./heatmap.js";

const findingKinds = /** @type {const} */ (["missed", "drift", "duplicate", "ghost", "overlap", "shift"]);

/** @type {Record<string, [Parameters<typeof chip>[0], string]>} */
const verdicts = { verified: ["good", "Verified"], findings: ["bad", "Findings"], blind_spot: ["warn", "Blind spot"], no_slots: ["plain", "No slots"] };

/** @param {string} current */
export function auditHeading(current) {
  return [heading("Audit", "Did everything that should have run, run?"), tabLinks("Audits", [["/audit", "Belfry's history"], ["/audit/files", "Another scheduler's files"]], current)];
}

/** @param {Api<"AuditSummary">} summary */
const total = (summary) => findingKinds.reduce((sum, kind) => sum + summary[kind], 0);

/** @param {Api<"AuditFinding">} finding */
function meaning({ kind, offset_seconds: offset, wall_clock }) {
  const by = duration(Math.abs(offset));
  return {
    missed: "Nothing ran for this slot.",
    drift: `It started ${by} ${offset < 0 ? "early" : "late"}.`,
    duplicate: "The slot ran more than once.",
    ghost: "It ran with no slot.",
    overlap: "An earlier run was still going.",
    shift: wall_clock ? "The log has local time, written as UTC." : `The whole log is ${by} ${offset < 0 ? "behind" : "ahead"}.`,
  }[kind];
}

/** @param {{file?: string, line?: number}} source */
const place = ({ file, line }) => [file, line].filter(Boolean).join(":");

/** @template T @param {string} title @param {T[]} items @param {import("../../ui/table.js").Column<T>[]} columns */
function section(title, items, columns) {
  return items.length > 0 && h("section", subheading(title), table(inPages(items, 20), { columns, empty: () => null }).node);
}

/** @param {Api<"AuditReport">} audit */
export function report(audit) {
  const { summary, problems, blind_spots } = audit;
  if (!summary.slots && !total(summary) && !problems.length && !blind_spots.length) return h("div.card", empty("Nothing to audit yet", "No task had a slot in this period."));
  const names = new Map(audit.tasks.map(({ task_id, name }) => [task_id, name]));
  /** @param {{task_id: string}} entry */
  const task = ({ task_id }) => (names.get(task_id) ? link(`/tasks/${task_id}`, { class: "name" }, names.get(task_id)) : h("span.name", task_id));
  const found = total(summary);
  const caveats = [problems.length && count(problems.length, "problem") + " with the input", blind_spots.length && count(blind_spots.length, "blind spot")].filter(Boolean);
  return h(
    "div",
    { "data-testid": "audit-report" },
    h(
      "section.card.padded.stack",
      h(
        "div",
        h("h2.verdict", `${found ? count(found, "finding") : "No findings"} in ${count(summary.slots, "slot")}`, caveats.length > 0 && `, and ${caveats.join(" and ")}`),
        audit.from && h("p.muted", date(audit.from), " to ", date(audit.to)),
      ),
      facts([
        ["Runs", summary.records.toLocaleString()],
        ["Excused", summary.excused.toLocaleString()],
        ...findingKinds.map((kind) => /** @type {[string, Child]} */ ([sentence(kind), h(summary[kind] ? "strong.alarm" : "span", summary[kind].toLocaleString())])),
      ]),
      audit.from && heatMap(audit),
      audit.truncated && notice("warn", "The lists below stop at 10,000 entries. The counts are whole."),
      audit.assumptions.map((assumption) => notice("info", assumption)),
    ),
    section("Findings", audit.findings, [
      ["Task", task, "lead task"],
      ["Kind", (finding) => chip(finding.kind === "missed" ? "bad" : "warn", sentence(finding.kind)), "tight bare"],
      ["Slot", (finding) => finding.scheduled_for && date(finding.scheduled_for, "seconds"), "tight"],
      ["Started", (finding) => finding.started_at && date(finding.started_at, "seconds"), "tight"],
      ["Meaning", meaning, "wide muted bare"],
      ["Record", (finding) => (finding.run_id ? link(`/runs/${finding.run_id}`, "Open the run") : place(finding)), "muted"],
    ]),
    section("Problems with the input", problems, [
      ["Where", (problem) => place(problem) || problem.task_id, "lead task"],
      ["What", (problem) => problem.detail, "wide muted bare"],
    ]),
    section("Blind spots", blind_spots, [
      ["Task", task, "lead task"],
      ["What could not be seen", (spot) => spot.reason, "wide muted bare"],
    ]),
    section("Tasks", audit.tasks, [
      ["Task", task, "lead"],
      ["Verdict", (entry) => chip(...verdicts[entry.status]), "tight bare"],
      ["Slots", (entry) => entry.summary.slots.toLocaleString(), "tight"],
      ["Findings", (entry) => total(entry.summary).toLocaleString(), "tight"],
    ]),
  );
}
