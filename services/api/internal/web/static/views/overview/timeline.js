import { count, dateText, viewerZone } from "../../lib/format.js";
import { h } from "../../lib/preact.js";
import { inTeam } from "../../lib/teams.js";
import { statuses } from "../../lib/words.js";
import { link } from "../../ui/parts.js";

const hour = 3_600_000;
const reach = 24 * hour;
const hourName = new Intl.DateTimeFormat(undefined, { hour: "numeric" });

/** A row for each task, from a day ago to a day ahead. @param {import("./gather.js").Gathered} overview */
export function timeline({ now, timeline: rows, timelineIsCut }) {
  const start = Date.parse(now) - reach;
  /** @param {number} time */
  const at = (time) => ({ left: `${(100 * (time - start)) / (2 * reach)}%` });

  const hours = Array.from({ length: 48 }, (_, i) => new Date(new Date(start + (i + 1) * hour).setMinutes(0, 0, 0)));
  const hoursOff = (/** @type {Date} */ tick) => Math.abs(tick.getTime() - start - reach) / hour;
  // A label keeps clear of "Now" and of the ends. A phone has no room for the minor ones.
  const ticks = hours.filter((tick) => tick.getHours() % 6 === 0 && hoursOff(tick) > 2.5 && hoursOff(tick) < 23);
  const axis = ticks.map((tick) => h("span", { class: tick.getHours() % 12 || hoursOff(tick) < 6 ? "minor" : "", style: at(tick.getTime()) }, hourName.format(tick)));

  /** The row's own link leads to the same runs, for those who cannot aim at a mark. @param {Api<"TimelineMark">} mark @param {Api<"Team">} [team] */
  function draw({ at: time, status, run_id, run_count }, team) {
    const style = at(Date.parse(time));
    if (!run_id) return h("i.coming", { style, title: `Due ${dateText(time)}` });
    return link(inTeam(`/runs/${run_id}`, team?.id), { class: status, style, tabIndex: -1, title: `${statuses[status]}${run_count > 1 ? `, ${count(run_count, "run")}` : ""}: ${dateText(time)}` });
  }
  const key = [["SUCCEEDED", "Succeeded"], ["FAILED", "Failed"], ["SKIPPED", "Skipped or cancelled"], ["AWAITING_APPROVAL", "Needs approval"], ["RUNNING", "Under way"], ["coming", "Due"]];
  return h(
    "figure.card.timeline",
    { "data-testid": "timeline" },
    h("div.lane", { "aria-hidden": true }, h("span"), h("div.axis.muted", axis, h("strong", { style: at(start + reach) }, "Now"))),
    rows.map(({ task_id, task_name, marks, team }) =>
      h(
        "div.lane",
        { key: task_id },
        link(inTeam(`/tasks/${task_id}`, team?.id), { class: "name" }, task_name, team && h("span.muted", ` · ${team.name}`)),
        h("div.marks", { "aria-hidden": true }, marks.map((mark) => draw(mark, team))),
        h("span.unseen", inWords(marks)),
      ),
    ),
    h("figcaption.muted", key.map(([style, label]) => h("span", h("i", { class: style }), label)), h("span", `Times are in ${viewerZone}.`, timelineIsCut && " These are the first 50 tasks of each owner.")),
  );
}

/** @param {Api<"TimelineMark">[]} marks */
function inWords(marks) {
  const past = Object.entries(Object.groupBy(marks.filter(({ run_id }) => run_id), ({ status }) => status));
  const next = marks.find(({ run_id }) => !run_id);
  return [...past.map(([status, same = []]) => `${statuses[status]}: ${same.reduce((sum, mark) => sum + mark.run_count, 0)}.`), next && `Due ${dateText(next.at)}.`].filter(Boolean).join(" ");
}
