import { h } from "../../lib/preact.js";
import { byName, halves, number, pairs, select, several, tabs, text, textarea, withRemoved } from "../../ui/fields.js";
import { fold } from "../../ui/parts.js";
import { notice } from "../../ui/states.js";
import { NoModelNotice } from "../starters.js";
import { paramsField } from "./params.js";

/** @typedef {import("./editor.js").Catalog} Catalog */

/** What the task does. @param {Draft} draft @param {Catalog} catalog @param {Api<"User">} me */
export function workFields(draft, catalog, me) {
  const { shell, handler } = draft.saved;
  const named = [...Object.values(shell?.secrets ?? {}), ...(handler?.secrets ?? [])];
  const secrets = withRemoved(byName(catalog.secrets), named, (name) => `${name} (removed)`);
  const kind = draft.get("ui.kind");
  return [
    tabs("ui.kind", "Kind of task", { prompt: "Prompt", ...((me.operator || shell) && { shell: "Command" }), handler: "Handler", monitor: "Monitor" }),
    h("div.stack", { key: kind }, kind === "prompt" ? promptFields() : kind === "shell" ? commandFields(secrets) : kind === "monitor" ? monitorFields() : handlerFields(draft, catalog.handlers, secrets)),
  ];
}

function promptFields() {
  return [textarea("prompt", "Prompt", { required: true, rows: 5, class: "tall", placeholder: "What should the agent do each time?", "data-testid": "task-prompt-input" }), h(NoModelNotice)];
}

function monitorFields() {
  return [
    h("p.muted", "A job that runs elsewhere, such as in cron, calls a secret URL. You are told when it fails or stays silent."),
    halves(number("monitor.grace_seconds", "Grace, in seconds", { min: 1, required: true, fallback: 300, hint: "How long the job has to report, after its slot or its start." })),
  ];
}

/** @param {Choices} secrets */
function commandFields(secrets) {
  return [
    textarea("shell.command", "Command", { required: true, class: "mono", spellcheck: false, hint: "It runs in a shell on an executor's machine.", "data-testid": "task-command-input" }),
    fold(
      "Folder, environment and input",
      "",
      text("shell.work_dir", "Working folder", { class: "mono", placeholder: "An empty folder of the run's own" }),
      pairs("shell.env", "Environment", { name: "Variable" }),
      pairs("shell.secrets", "Variables filled from secrets", { name: "Variable", choices: secrets, hint: "Secrets are kept in Settings." }),
      textarea("shell.stdin", "Standard input", { class: "mono", exact: true }),
    ),
  ];
}

/** @param {Draft} draft @param {Api<"HandlerInfo">[]} handlers @param {Choices} secrets */
function handlerFields(draft, handlers, secrets) {
  const ref = draft.get("handler.ref");
  const handler = handlers.find((candidate) => candidate.ref === ref);
  const refs = Object.fromEntries(handlers.map(({ ref, available }) => [ref, available ? ref : `${ref} (unavailable)`]));
  return [
    !handlers.length && notice("info", "No plugin offers you a handler yet. An operator can install one in Settings."),
    select("handler.ref", "Handler", { "": "Choose a handler", ...refs }, { required: true, hint: handler?.description }),
    ref && paramsField(ref, handler?.params_schema, ref === draft.saved.handler?.ref ? draft.saved.handler.params : null),
    Object.keys(secrets).length > 0 && several("handler.secrets", "Secrets that it is given", secrets),
  ];
}
