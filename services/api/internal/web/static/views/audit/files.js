import { upload } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { files, instant, number, pairs, select, text } from "../../ui/fields.js";
import { form } from "../../ui/form.js";
import { fold } from "../../ui/parts.js";
import { loading } from "../../ui/states.js";
import { auditHeading, report } from "./report.js";

const maxBytes = 32 << 20;

/** @type {View} */
export default async function auditFiles() {
  const result = h("div");
  /** @param {Record<string, any>} body */
  async function submit({ tasks, runs, ...options }) {
    if ([...tasks, ...runs].reduce((sum, file) => sum + file.size, 0) > maxBytes) {
      throw new Error("runs: an upload holds at most 32 MiB. Gzip the files, or use belfry audit on the command line.");
    }
    fill(result, loading());
    const answer = await upload("/api/build/audit/files", { options: [new Blob([JSON.stringify(options)])], tasks, runs }).finally(() => fill(result));
    fill(result, report(answer));
  }
  const fields = form(
    submit,
    h(
      "div.columns.halves",
      files("tasks", "Schedules", { multiple: true, hint: "A crontab, or CSV or JSON with task_id, cron and timezone.", "data-testid": "audit-tasks" }),
      files("runs", "Log of runs", { multiple: true, hint: "A syslog, or CSV or JSON with task_id and started_at. Gzip is fine.", "data-testid": "audit-runs" }),
    ),
    fold(
      "How to read them",
      "Zone, dates and columns",
      h(
        "div.columns",
        text("timezone", "Zone of times that have none", "", { placeholder: "UTC" }),
        select("date_order", "01/02/2026 is", { "": "Not used", dmy: "1 February", mdy: "January 2" }),
        number("year", "Year in which a syslog starts", null, { placeholder: "The latest that fits" }),
        select("dialect", "Cron dialect of a table", { "": "standard", vixie: "vixie" }),
        instant("from", "From"),
        instant("to", "To"),
      ),
      pairs("task_columns", "Other names for the schedules' columns", {}, { key: "Such as cron" }),
      pairs("run_columns", "Other names for the log's columns", {}, { key: "Such as started_at" }),
    ),
    h("div.actions", h("button.primary", { "data-testid": "audit-files" }, "Audit the files"), h("span.hint", "Up to 32 MiB in all. Nothing is kept.")),
  );
  return [auditHeading("/audit/files"), h("div.stack", h("section.card.padded", fields), result)];
}
