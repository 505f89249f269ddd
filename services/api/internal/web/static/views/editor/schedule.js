import { api, ApiError } from "../../lib/api.js";
import { slot, viewerZone } from "../../lib/format.js";
import { useLoad, useSettled } from "../../lib/load.js";
import { h, useLayoutEffect, useState } from "../../lib/preact.js";
import { plainButton } from "../../ui/button.js";
import { byName, columns, halves, instant, number, select, several, tabs, text, withRemoved } from "../../ui/fields.js";
import { notice, reason } from "../../ui/states.js";
import { dailyParts } from "./cron.js";

/** @typedef {Loaded<Api<"PreviewScheduleResponse"> | null>} Preview */

const weekdays = { 0: "Sun", 1: "Mon", 2: "Tue", 3: "Wed", 4: "Thu", 5: "Fri", 6: "Sat" };
const dialects = { "": "Automatic", standard: "Skip a time that does not exist (standard)", vixie: "As classic cron does (vixie)" };
const zones = ["UTC", ...Intl.supportedValuesOf("timeZone")];
const zoneList = h("datalist", { id: "zones" }, zones.map((value) => h("option", { value })));

/** The schedule's part of the form's state. The Once tab stands for an expression with @at. @param {Partial<Api<"Task">>} task */
export function scheduleState({ editor_mode: mode = "interval", editor_payload: payload, timezone = viewerZone, dialect }) {
  const once = /^@at (\d{4}-\d\d-\d\dT\d\d:\d\d)$/.exec(payload?.cron ?? "")?.[1];
  return {
    timezone,
    dialect: dialect === "vixie" && mode !== "advanced" ? null : dialect,
    editor_payload: { ...payload, time_of_day: payload?.time_of_day?.padStart(5, "0") },
    ui: { schedule: once ? "once" : mode, once },
  };
}

/** The fields of a request that say when, which the API takes only together. @param {Draft} draft */
export function scheduleOf(draft) {
  const tab = draft.get("ui.schedule");
  const dialect = draft.value("dialect");
  if (tab === "manual") return { editor_mode: tab, dialect };
  if (tab === "once") return { editor_mode: "advanced", editor_payload: { cron: `@at ${draft.value("ui.once")}` }, dialect };
  return { editor_mode: tab, editor_payload: draft.body((path) => path.startsWith("editor_payload.")).editor_payload, dialect };
}

/** @param {Draft} draft */
export const scheduleChanged = (draft) => [...draft.fields.keys()].some((path) => /^(editor_payload\.|ui\.schedule$|ui\.once$)/.test(path) && draft.changed(path));

/** Asks the server for the next runs whenever the schedule changes. @param {Draft} draft @returns {Preview} */
export function usePreview(draft) {
  // A saved interval counts from its first run, which only its expression holds.
  const kept = () => draft.saved.id && !scheduleChanged(draft) && !draft.changed("start_at") && draft.saved.cron_expression?.includes(" from ");
  const read = () => ({ ...(kept() ? { cron: draft.saved.cron_expression, dialect: draft.value("dialect") } : scheduleOf(draft)), ...draft.body((path) => ["timezone", "start_at", "end_at", "except_calendars"].includes(path)), count: 3 });
  const [state, setState] = useState("");
  // The fields of a tab are known only once they have been drawn.
  useLayoutEffect(() => {
    try {
      setState(JSON.stringify(read()));
    } catch (error) {
      setState(reason(error));
    }
  });
  const settled = useSettled(state);
  return useLoad(async () => (settled ? api.post("/api/build/schedule-preview", {}, read()).catch((error) => Promise.reject(aboutTab(error, draft))) : null), [settled]);
}

/** Moves a refusal of the expression to the Once tab's field, which wrote it. @param {unknown} error @param {Draft} draft */
export function aboutTab(error, draft) {
  if (error instanceof ApiError && draft.fields.has("ui.once") && error.field.startsWith("editor_payload")) error.field = "ui.once";
  return error;
}

/** When the task runs. @param {Draft} draft @param {Preview} preview @param {Api<"Calendar">[]} calendars */
export function scheduleFields(draft, preview, calendars) {
  const named = withRemoved(byName(calendars), draft.saved.except_calendars, (name) => `${name} (removed)`);
  // The other tabs start from the expression, so that changing the tab does not move the task.
  const [typed, saved] = [draft.typed.get("editor_payload.cron"), draft.saved.editor_payload.cron].map((expression) => dailyParts(expression ?? ""));
  const time = text("editor_payload.time_of_day", "At", { type: "time", required: true, fallback: "09:00", initial: typed.time ?? saved.time });
  const unit = draft.get("editor_payload.unit");
  /** @type {Record<string, Child>} */
  const panels = {
    interval: [
      columns(
        number("editor_payload.every", "Every", { min: 1, required: true, fallback: 30, "data-testid": "interval-every" }),
        select("editor_payload.unit", "Unit", { minutes: "minutes", hours: "hours", days: "days", weeks: "weeks" }, { "data-testid": "interval-unit" }),
        ["days", "weeks"].includes(unit) && time,
      ),
      unit === "weeks" && several("editor_payload.weekdays", "On", weekdays, { hint: "Choose one. With none, it starts at the next such time." }, Number),
      h("p.hint", "With “Not before”, under Lifetime and history, it counts from then."),
    ],
    manual: h("p.hint", "It runs only when you start it, when its trigger URL is called, or after the tasks that it follows."),
    daily_weekly: [columns(time), several("editor_payload.weekdays", "On", weekdays, { initial: typed.weekdays ?? saved.weekdays, hint: "With none chosen, it runs every day." }, Number)],
    once: halves(text("ui.once", "On", { type: "datetime-local", max: "9999-12-31T23:59", required: true, hint: "In the time zone below." })),
    advanced: text("editor_payload.cron", "Cron expression", {
      class: "mono",
      required: true,
      fallback: draft.saved.cron_expression ?? "0 9 * * 1-5",
      hint: "Five fields, or six with seconds first. Also @daily, @every 45m and @every 2w from 2027-01-04T09:00.",
    }),
  };
  const tab = draft.get("ui.schedule");
  return [
    tabs("ui.schedule", "Kind of schedule", { interval: "Interval", daily_weekly: "Daily or weekly", once: "Once", advanced: "Advanced", manual: "Manual" }),
    h("div.stack", { key: tab }, panels[tab]),
    halves(text("timezone", "Time zone", { required: true, list: "zones", spellcheck: false, hint: zoneOffers(draft) }), select("dialect", "When the clocks change", dialects)),
    zoneList,
    Object.keys(named).length > 0 && several("except_calendars", "Skip the slots in these calendars", named, { hint: "Calendars are kept in Settings." }),
    h("div.preview", { "aria-live": "polite", "data-testid": "schedule-preview" }, previewed(preview, draft)),
  ];
}

export const boundFields = () => halves(instant("start_at", "Not before"), instant("end_at", "Not after"));

/** Buttons for the zones whose names hold what was typed. @param {Draft} draft */
function zoneOffers(draft) {
  const typed = draft.typed.get("timezone")?.trim() ?? "";
  const found = zones.filter((zone) => zone.toLowerCase().includes(typed.toLowerCase().replaceAll(" ", "_")));
  if (typed.length < 3 || found.includes(typed) || !found.length) return undefined;
  return found.slice(0, 3).map((zone) => [plainButton(`Use ${zone}`, () => draft.set("timezone", zone), { class: "link" }), " "]);
}

/** @param {Preview} preview @param {Draft} draft */
function previewed({ data, error }, draft) {
  if (error) {
    // The bounds are in a fold, where a refusal would not be seen.
    const beside = /^(editor_payload|ui|timezone|dialect)/.test(draft.fieldOf(error) ?? "");
    return h("p.muted", beside ? "The next runs will show here once the schedule is valid." : draft.fieldOf(error) ? "Check “Not before” and “Not after”, under Lifetime and history." : reason(error));
  }
  if (!data) return h("p.muted", "Working out when it runs…");
  if (data.cron_expression === "@manual") return h("strong", data.description);
  return [
    h("strong", data.description),
    data.times.length
      ? [h("ol", data.times.map((time) => h("li", slot(time, data.timezone), data.skipped.map((skip) => skip.time === time && h("strong", ` Skipped: ${skip.calendar}`))))), h("p.hint", `The next runs, in ${data.timezone}.`, data.timezone !== viewerZone && " Your own time is in brackets.")]
      : notice("warn", "It would never run: no such time lies ahead", (draft.get("start_at") || draft.get("end_at")) && " between “Not before” and “Not after”", ". For a task with no schedule, choose Manual."),
    data.warnings.map((warning) => notice("warn", warning)),
  ];
}
