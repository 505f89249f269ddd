import { fill, h } from "../../lib/dom.js";
import { pairs, select, several, tabbed, text, textarea } from "../../ui/fields.js";
import { fold } from "../../ui/parts.js";
import { notice } from "../../ui/states.js";
import { noModelNotice } from "../starters.js";
import { paramsField } from "./params.js";

/** What the task does. @param {import("./editor.js").Draft} task @param {import("./editor.js").Choices} choices @param {Api<"User">} me */
export function workFields(task, choices, me) {
  const secrets = Object.fromEntries(choices.secrets.map(({ name }) => [name, name]));
  const prompt = textarea("prompt", "Prompt", task.prompt, { rows: 5, class: "tall", placeholder: "What should the agent do each time?", "data-testid": "task-prompt-input" });
  /** @type {[string, string, HTMLElement][]} */
  const tabs = [["prompt", "Prompt", h("div.stack", prompt, noModelNotice(choices.models))]];
  if (me.operator || task.shell) tabs.push(["shell", "Command", commandPanel(task.shell, secrets)]);
  tabs.push(["handler", "Handler", handlerPanel(task.handler, choices.handlers, secrets)]);
  return tabbed("Kind of task", tabs, task.kind ?? "prompt");
}

/** @param {Api<"Shell"> | undefined} shell @param {Record<string, string>} secrets */
function commandPanel(shell, secrets) {
  return h(
    "div.stack",
    textarea("shell.command", "Command", shell?.command, { class: "mono", spellcheck: "false", hint: "It runs in a shell on an executor's machine.", "data-testid": "task-command-input" }),
    fold(
      "Folder, environment and input",
      "",
      text("shell.work_dir", "Working folder", shell?.work_dir, { class: "mono", placeholder: "An empty folder of the run's own" }),
      pairs("shell.env", "Environment", shell?.env, { key: "Variable" }),
      pairs("shell.secrets", "Variables filled from secrets", shell?.secrets, { key: "Variable", choices: secrets, hint: "Secrets are kept in Settings." }),
      textarea("shell.stdin", "Standard input", shell?.stdin, { class: "mono" }),
    ),
  );
}

/** @param {Api<"Handler"> | undefined} saved @param {Api<"HandlerInfo">[]} handlers @param {Record<string, string>} secrets */
function handlerPanel(saved, handlers, secrets) {
  if (!saved && !handlers.length) return h("div", notice("info", "No plugin offers you a handler yet. An operator can install one in Settings."));
  const details = h("div.stack");
  /** @param {string} [ref] */
  function show(ref) {
    const handler = handlers.find((candidate) => candidate.ref === ref);
    fill(details, handler?.description && h("p.muted", handler.description), ref && paramsField(handler?.params_schema, ref === saved?.ref ? saved?.params : undefined));
  }
  show(saved?.ref);
  const refs = Object.fromEntries(handlers.map(({ ref, available }) => [ref, available ? ref : `${ref} (unavailable)`]));
  const given = { ...Object.fromEntries((saved?.secrets ?? []).map((name) => [name, name])), ...secrets };
  return h(
    "div.stack",
    select("handler.ref", "Handler", { "": "Choose a handler", ...refs }, saved?.ref, { onchange: (event) => show(event.target.value) }),
    details,
    Object.keys(given).length > 0 && several("handler.secrets", "Secrets that it is given", given, saved?.secrets),
  );
}
