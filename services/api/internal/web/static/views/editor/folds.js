import { h } from "../../lib/preact.js";
import { byId, byName, columns, halves, jsonControl, lines, number, select, several, text, textarea, toolPolicy, withRemoved } from "../../ui/fields.js";
import { field } from "../../ui/form.js";
import { fold } from "../../ui/parts.js";
import { boundFields } from "./schedule.js";

/** @typedef {import("./editor.js").Catalog} Catalog */

/** @param {string} kind */
export const defaultTimeout = (kind) => (kind === "prompt" ? 3600 : 300);

/** The settings that most tasks leave alone. A field needs only its line here: its path says what to read, send and blame. @param {Draft} draft @param {Catalog} catalog */
export function settingFolds(draft, catalog) {
  const kind = draft.get("ui.kind");
  const runsHere = kind !== "monitor";
  return [
    fold("Description and group", "", textarea("description", "Description", { rows: 1 }), select("group_id", "Group", { "": "None", ...byId(catalog.groups) }, { hint: "Groups are made in Settings." }), text("key", "Key", { hint: "What a task file knows the task by, whatever its name." })),
    notifyFold(draft, catalog),
    runsHere && triggerFold(),
    kind === "prompt" && agentFolds(draft, catalog),
    runsHere && fold(
      "Timeout and retries",
      "When a run goes wrong",
      columns(
        number("timeout_seconds", "Timeout, in seconds", { placeholder: String(defaultTimeout(kind)) }),
        number("pause_after_failures", "Pause after failures in a row", { placeholder: "Never" }),
      ),
      columns(
        number("retry.max_attempts", "Attempts in all", { placeholder: "1" }),
        Boolean(draft.get("retry.max_attempts")) && [
          number("retry.backoff_seconds", "First wait, in seconds", { placeholder: "10" }),
          number("retry.max_backoff_seconds", "Longest wait, in seconds", { placeholder: "3600" }),
        ],
      ),
    ),
    runsHere && fold(
      "Overlap and catching up",
      "When slots collide or pass",
      halves(
        select("concurrency", "If the last run is still going", { singleton: "Skip the slot", parallel: "Run beside it" }),
        draft.get("concurrency") === "parallel" && number("max_concurrency", "Most runs at once", { placeholder: "10" }),
        select("catch_up", "Slots that passed unrun", { once: "Run once to catch up", skip: "Skip them", all: "Run them all" }),
        number("catch_up_window_seconds", "How late a slot may run, in seconds", { placeholder: "Default" }),
        number("jitter_seconds", "Delay each run by up to, in seconds", { placeholder: "0" }),
        select("scope", "Where it runs", { any: "On any node", master_only: "On the primary node", all_node: "On every node" }),
      ),
    ),
    fold(
      "Lifetime and history",
      "When it starts and stops, and what is kept",
      boundFields(),
      columns(
        number("max_executions", "Pause after this many runs", { placeholder: "No limit" }),
        number("retention.days", "Days to keep runs", { placeholder: draft.get("retention.count") ? "No bound" : "Default", hint: "0 is no bound." }),
        number("retention.count", "Runs to keep", { placeholder: draft.get("retention.days") ? "No bound" : "Default" }),
      ),
    ),
  ];
}

function triggerFold() {
  return fold(
    "Trigger URL",
    "Which webhooks start a run",
    halves(
      select("trigger.signature", "Signature", { "": "None", github: "GitHub", standard_webhooks: "Standard Webhooks" }, { hint: "The URL is made on the task's page." }),
      text("trigger.secret", "Signing secret", { hint: "The name of one of your secrets." }),
      lines("trigger.events", "Events", { rows: 1, placeholder: "All", hint: "One on each line, such as push or pull_request.opened." }),
      lines("trigger.headers", "More headers to pass on", { rows: 1, hint: "One on each line. The event and the delivery's ID always are." }),
    ),
  );
}

/** @param {Draft} draft @param {Catalog} catalog */
function notifyFold(draft, { channels }) {
  const title = "Notifications";
  if (!channels?.length) {
    return fold(title, "The bell only", h("p.muted", channels ? "Add a webhook, chat or e-mail channel in Settings to be told there too." : "Your channels could not be loaded. This task keeps those that it has."));
  }
  const defaults = channels.filter((channel) => channel.default).map(({ name }) => name);
  const topics = { failure: "A failure", approval: "A request for approval", recovery: "A recovery", result: "Every result" };
  return fold(
    title,
    "Webhook, chat and e-mail",
    several("notify.channel_ids", "Channels", withRemoved(byId(channels), draft.saved.notify?.channel_ids, () => "A removed channel"), {
      hint: defaults.length > 0 && `With none chosen, your defaults are told: ${defaults.join(", ")}.`,
    }),
    several("notify.on", "Send on", topics, {
      hint: draft.get("notify.channel_ids")?.length ? "With none chosen: failures, approvals and recoveries. The bell needs no setting." : "Defaults are always told of failures, approvals and recoveries. To be told less, choose a channel.",
    }),
  );
}

/** The settings that only a prompt has. @param {Draft} draft @param {Catalog} catalog */
function agentFolds({ saved }, { models, integrations }) {
  /** Those that can be chosen, and those that the task names already. @param {string} kind @param {string[]} [named] */
  function ofKind(kind, named = []) {
    const offered = integrations.filter((one) => one.kind === kind && (!one.disabled || named.includes(one.id)));
    return withRemoved(Object.fromEntries(offered.map(({ id, name, disabled }) => [id, disabled ? `${name} (disabled)` : name])), named, () => "One that was removed");
  }
  /** @param {string} path @param {string} label @param {string} kind */
  function preApproved(path, label, kind) {
    const choices = ofKind(kind, saved[path]);
    return Object.keys(choices).length > 0 && several(path, label, choices, { hint: "Calls to these need no approval." });
  }
  function offered() {
    const targets = [...integrations.filter(({ kind, disabled }) => kind !== "agent" && !disabled).map(({ kind, name }) => `${kind}:${name}`), ...(saved.integrations ?? [])];
    const choices = { ...Object.fromEntries(targets.map((target) => [target, target])), none: "None" };
    return targets.length > 0 && several("integrations", "Apps and MCP servers to offer", choices, { hint: "With nothing chosen, all are offered. Each one adds to the cost of every model call." });
  }
  const usd = { step: "any", placeholder: "No limit" };
  return [
    fold(
      "Model and budget",
      "What a run may spend",
      halves(
        select("model", "Model", { "": "The default", ...byName(models.filter((model) => model.available)) }),
        select("agent_id", "Agent", { "": "The built-in agent", ...ofKind("agent", [saved.agent_id]) }),
      ),
      halves(
        select("reasoning_effort", "Reasoning effort", { "": "The model's own", none: "None", minimal: "Minimal", low: "Low", medium: "Medium", high: "High", xhigh: "Extra high", max: "Maximum" }),
        lines("fallback_models", "Fallback models", { rows: 1, placeholder: "anthropic/NAME", hint: "One on each line. They take over in this order when a model fails." }),
      ),
      columns(
        number("budget.max_model_calls", "Model calls a run", { placeholder: "100" }),
        number("budget.max_tokens", "Tokens a run", { placeholder: "No limit" }),
        number("budget.max_usd", "US dollars a run", usd),
        number("budget.daily_usd", "US dollars a day", usd),
        number("budget.monthly_usd", "US dollars a month", usd),
      ),
    ),
    fold(
      "Structured output",
      "A value for programs to read",
      field("output_schema", "Output schema", jsonControl('{"type": "object", "required": ["total"]}', 4), { hint: "A JSON Schema. The agent must report an output that meets it, and is told of any mismatch." }),
    ),
    fold(
      "Tools and approvals",
      "What it may do without asking",
      lines("allowed_hosts", "Allowed hosts", { placeholder: "example.org", hint: "One on each line: example.org, *.example.org, host:port, or * for any public host. Fetching from another asks you first, and commands reach no other." }),
      offered(),
      toolPolicy("tool_policy", "Tool policy"),
      preApproved("pre_approved_app_ids", "Pre-approved apps", "app"),
      preApproved("pre_approved_mcp_server_ids", "Pre-approved MCP servers", "mcp"),
      columns(number("approval_timeout_seconds", "Seconds to wait for you", { placeholder: "86400" })),
    ),
  ];
}
