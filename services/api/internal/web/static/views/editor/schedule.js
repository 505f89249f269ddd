import { api } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { date, viewerZone } from "../../lib/format.js";
import { debounced } from "../../lib/poll.js";
import { number, select, several, tabbed, text } from "../../ui/fields.js";
import { clearErrors, markError, read } from "../../ui/form.js";
import { notice, reason } from "../../ui/states.js";
import { dailyParts } from "./cron.js";

const weekdays = { 0: "Sun", 1: "Mon", 2: "Tue", 3: "Wed", 4: "Thu", 5: "Fri", 6: "Sat" };

/** When the task runs, with the server's preview of it. @param {import("./editor.js").Draft} task */
export function scheduleFields(task) {
  const payload = task.editor_payload;
  const dayTime = h("div", { hidden: payload?.unit !== "days" });
  const weekly = h("div.stack");
  /** @type {{time: string, weekdays: number[]}} */
  let daily = { time: payload?.time_of_day?.padStart(5, "0") ?? "09:00", weekdays: payload?.weekdays ?? [] };
  /** Starts the other tabs from an expression, so that changing the tab does not move the task. @param {string} expression */
  function carryOver(expression) {
    const parts = dailyParts(expression);
    daily = { time: parts.time ?? daily.time, weekdays: parts.weekdays ?? daily.weekdays };
    const at = () => text("editor_payload.time_of_day", "At", daily.time, { type: "time" });
    fill(dayTime, at());
    fill(weekly, h("div.columns", at()), several("editor_payload.weekdays", "On", weekdays, daily.weekdays, "With none chosen, it runs every day.", Number));
  }
  carryOver(task.cron_expression ?? "");
  const interval = h(
    "div.columns",
    number("editor_payload.every", "Every", payload?.every ?? 30, { min: 1, "data-testid": "interval-every" }),
    select("editor_payload.unit", "Unit", { minutes: "minutes", hours: "hours", days: "days" }, payload?.unit, {
      "data-testid": "interval-unit",
      onchange: (event) => (dayTime.hidden = event.target.value !== "days"),
    }),
    dayTime,
  );
  const advanced = h(
    "div",
    text("editor_payload.cron", "Cron expression", payload?.cron ?? task.cron_expression ?? "0 9 * * 1-5", {
      class: "mono",
      oninput: (event) => carryOver(event.target.value),
      hint: "Five fields, or six with seconds first. Also @daily, @every 45m and @at 2027-03-01T09:00.",
    }),
  );
  const modes = tabbed("Kind of schedule", [["interval", "Interval", interval], ["daily_weekly", "Daily or weekly", weekly], ["advanced", "Advanced", advanced]], task.editor_mode ?? "interval");

  const implied = task.editor_mode === "interval" && payload?.unit !== "days" ? "vixie" : "standard";
  const dialects = { "": "Automatic", standard: "Skip a time that does not exist (standard)", vixie: "As classic cron does (vixie)" };
  const preview = h("div.preview", { "aria-live": "polite", "data-testid": "schedule-preview" });
  const node = h(
    "div.stack",
    modes.node,
    h(
      "div.columns.halves",
      text("timezone", "Time zone", task.timezone ?? viewerZone, { list: "zones", spellcheck: "false" }),
      select("dialect", "When the clocks change", dialects, task.dialect === implied ? "" : task.dialect),
    ),
    h("datalist", { id: "zones" }, ["UTC", ...Intl.supportedValuesOf("timeZone")].map((value) => h("option", { value }))),
    preview,
  );

  let latest = 0;
  async function refresh() {
    const call = ++latest;
    try {
      const answer = await api.post("/api/build/schedule-preview", {}, { ...read(node), editor_mode: modes.value(), count: 3 });
      if (call !== latest) return;
      clearErrors(node);
      fill(
        preview,
        h("strong", answer.description),
        h("ol", answer.times.map((time) => h("li", date(time, time.endsWith(":00Z") ? "minutes" : "seconds")))),
        h("p.hint", `The next runs, in your time zone (${viewerZone}).`),
        answer.warnings.map((warning) => notice("warn", warning)),
      );
    } catch (error) {
      if (call !== latest) return;
      clearErrors(node);
      fill(preview, h("p.muted", markError(node, error) ? "The next runs will show here once the schedule is valid." : reason(error)));
    }
  }
  node.addEventListener("input", debounced(refresh));
  refresh();
  return { node, mode: modes.value };
}
