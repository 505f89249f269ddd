import { count, date, duration, sentence } from "../../lib/format.js";
import { inPages, useList } from "../../lib/list.js";
import { h } from "../../lib/preact.js";
import { skips } from "../../lib/words.js";
import { chip, facts, heading, link, subheading, tabLinks, taskLink } from "../../ui/parts.js";
import { empty, notice } from "../../ui/states.js";
import { pagedTable } from "../../ui/table.js";
import { heatMap } from "./heatmap.js";

const findingKinds = /** @type {const} */ (["missed", "drift", "duplicate", "ghost", "overlap", "shift", "failed"]);

/** @type {Record<string, [Tone, string]>} */
const verdicts = { verified: ["good", "Verified"], findings: ["bad", "Findings"], blind_spot: ["warn", "Blind spot"], skipped: ["plain", "All skipped"], no_slots: ["plain", "No slots"] };

/** @param {string} current */
export function auditHeading(current) {
  return [heading("Audit", "Did everything that should have run, run?"), tabLinks("Audits", [["/audit", "Belfry's history"], ["/audit/files", "Another scheduler's files"]], current)];
}

/** @param {Api<"AuditSummary">} summary */
const total = (summary) => findingKinds.reduce((sum, kind) => sum + summary[kind], 0);

/** @param {Api<"AuditFinding">} finding */
function meaning({ kind, offset_seconds: offset, wall_clock, exit_code }) {
  const by = duration(Math.abs(offset));
  return {
    missed: "Nothing ran for this slot.",
    drift: `It started ${by} ${offset < 0 ? "early" : "late"}.`,
    duplicate: "The slot ran more than once.",
    ghost: "It ran with no slot.",
    failed: `It exited with status ${exit_code}.`,
    overlap: "An earlier run was still going.",
    shift: wall_clock ? "The log has local time, written as UTC." : `The whole log is ${by} ${offset < 0 ? "behind" : "ahead"}.`,
  }[kind];
}

/** @param {{file?: string, line?: number}} source */
const place = ({ file, line }) => [file, line].filter(Boolean).join(":");

/** @param {{title: string, items: any[], columns: Column<any>[]}} props */
function Section({ title, items, columns }) {
  return h("section", subheading(title), pagedTable(useList(inPages(items, 20)), { columns, empty: null }));
}

/** @template T @param {string} title @param {T[]} items @param {Column<T>[]} columns */
const section = (title, items, columns) => items.length > 0 && h(Section, { title, items, columns });

/** @param {Api<"AuditReport">} audit @param {string} [zone] The zone in which to show times, if not the viewer's. */
export function report(audit, zone) {
  const moment = (/** @type {string} */ instant) => instant && date(instant, { zone, seconds: true });
  const { summary, problems, blind_spots } = audit;
  if (!summary.slots && !summary.dst_gaps && !total(summary) && !problems.length && !blind_spots.length) return h("div.card", empty("Nothing to audit yet", "No task had a slot in this period."));
  const names = new Map(audit.tasks.map(({ task_id, name }) => [task_id, name]));
  /** @param {{task_id: string}} entry */
  const task = ({ task_id }) => (names.get(task_id) ? taskLink(task_id, names.get(task_id)) : h("span.name", task_id));
  const found = total(summary);
  const caveats = [problems.length && count(problems.length, "problem") + " with the input", blind_spots.length && count(blind_spots.length, "blind spot")].filter(Boolean);
  return h(
    "div",
    { "data-testid": "audit-report" },
    h(
      "div.card.padded.stack",
      h(
        "div",
        h("h2.verdict", `${found ? count(found, "finding") : "No findings"} in ${count(summary.slots, "slot")}`, caveats.length > 0 && `, and ${caveats.join(" and ")}`),
        audit.from && h("p.muted", date(audit.from, { zone, seconds: false }), " to ", date(audit.to, { zone, seconds: false })),
      ),
      facts([
        ["Runs", summary.records.toLocaleString()],
        ["Excused", summary.excused.toLocaleString()],
        ["Skipped by a clock change", summary.dst_gaps > 0 && summary.dst_gaps.toLocaleString()],
        ["Too near the log's end to tell", summary.undecided > 0 && summary.undecided.toLocaleString()],
        ...findingKinds.filter((kind) => kind !== "failed" || summary.failed > 0).map((kind) => /** @type {[string, Child]} */ ([sentence(kind), h(summary[kind] ? "strong.alarm" : "span", summary[kind].toLocaleString())])),
      ]),
      audit.from && heatMap(audit),
      audit.truncated && notice("warn", "The lists below stop at 10,000 entries. The counts are whole."),
      [...new Set(audit.findings.map(({ doubt }) => doubt))].map((doubt) => doubt && notice("warn", doubt)),
      audit.assumptions.map((assumption) => notice("info", assumption)),
    ),
    section("Findings", audit.findings, [
      ["Task", task, "lead task"],
      ["Kind", (finding) => chip(finding.kind === "missed" ? "bad" : "warn", sentence(finding.kind)), "tight bare"],
      ["Slot", (finding) => moment(finding.scheduled_for), "tight"],
      ["Started", (finding) => moment(finding.started_at), "tight"],
      ["Meaning", meaning, "wide muted bare"],
      ["Record", (finding) => (finding.run_id ? link(`/runs/${finding.run_id}`, {}, "Open the run") : place(finding)), "muted"],
    ]),
    section("Skipped, with a reason", audit.skipped, [
      ["Task", task, "lead task"],
      ["Slots", (skip) => skip.slots.toLocaleString(), "tight"],
      ["When", (skip) => [moment(skip.from), skip.to !== skip.from && [" to ", moment(skip.to)]], "bare"],
      ["Why", (skip) => (skip.reason === "clock_change" ? "The clocks went forward past its time." : (skips[skip.reason] ?? skip.reason)), "wide muted bare"],
    ]),
    section("Problems with the input", problems, [
      ["Task", (problem) => problem.task_id && task(problem), "lead task"],
      ["Where", place, "muted"],
      ["What", (problem) => problem.detail, "wide muted bare"],
    ]),
    section("Blind spots", blind_spots, [
      ["Task", task, "lead task"],
      ["What could not be seen", (spot) => spot.reason, "wide muted bare"],
    ]),
    section("Tasks", audit.tasks, [
      ["Task", task, "lead"],
      ["Verdict", (entry) => chip(...verdicts[entry.status]), "tight bare"],
      ["Slots", ({ summary }) => [summary.slots.toLocaleString(), summary.dst_gaps > 0 && h("span.muted", `, and ${summary.dst_gaps} skipped by a clock change`)], "tight"],
      ["Findings", (entry) => total(entry.summary).toLocaleString(), "tight"],
    ]),
  );
}
