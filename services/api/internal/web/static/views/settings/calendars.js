import { api, everything } from "../../lib/api.js";
import { ago, count } from "../../lib/format.js";
import { h } from "../../lib/preact.js";
import { ask, confirmedRemoval } from "../../ui/dialog.js";
import { lines, refuse, text, textarea } from "../../ui/fields.js";
import { checkNewName, listPage } from "./section.js";

const route = "/api/build/calendars/{name}";
const consequences = { always: "Its dates cannot be brought back.", toTasks: "These tasks will run in its slots again." };

/** @param {string} line */
function readWindow(line) {
  const [, cron, minutes] = /^(.+?)\s+for\s+(\d+(?:\.\d+)?)\s*m$/.exec(line.trim()) ?? refuse("needs lines such as: 0 22 * * FRI for 240m");
  return { cron, duration_seconds: Math.round(Number(minutes) * 60) };
}

/** @param {Api<"Calendar">} [saved] */
function edit(saved) {
  return ask({
    title: saved ? `Edit ${saved.name}` : "New calendar",
    action: "Save",
    saved: saved && { ...saved, windows: saved.windows.map((window) => `${window.cron} for ${window.duration_seconds / 60}m`) },
    fields: () => [
      !saved && text("name", "Name", { required: true, hint: "Letters, digits, _, . and -." }),
      lines("dates", "Dates", { placeholder: "2027-01-01", hint: "Whole days, one on each line." }),
      lines("windows", "Recurring windows", { placeholder: "0 22 * * FRI for 240m", hint: "One on each line: a cron expression, and a length in minutes." }, (line) => readWindow(line) && line),
      textarea("ics", "iCalendar file", { class: "mono", exact: true, spellcheck: false, hint: "Paste what Google Calendar or Outlook exports." }),
    ],
    async submit(draft) {
      const { name = saved?.name, windows, ...body } = draft.body();
      if (!saved) checkNewName(name, await everything("/api/build/calendars"));
      return api.put(route, { name }, { ...body, windows: windows?.map(readWindow) });
    },
  });
}

export function calendars() {
  return listPage({
    title: "Calendars",
    lead: "Times at which tasks do not run, such as holidays. Each task reads them in its own zone.",
    owned: true,
    none: "No calendars yet",
    load: (cursor) => api.get("/api/build/calendars", { cursor }),
    add: ["New calendar", () => edit()],
    columns: [
      ["Name", (calendar) => h("span.mono", calendar.name), "lead"],
      ["Holds", ({ dates, windows, event_count }) => `${count(dates.length, "date")}, ${count(windows.length, "window")}, ${count(event_count, "event")}`, "muted"],
      ["Changed", (calendar) => ago(calendar.updated_at), "tight muted"],
    ],
    actions: ({ name }) => [
      ["Edit", () => api.get(route, { name }).then(edit)],
      ["Delete", () => confirmedRemoval("Delete", name, consequences, (params) => api.delete(route, { name, ...params }))],
    ],
  });
}
