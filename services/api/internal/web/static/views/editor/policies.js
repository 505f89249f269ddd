import { h } from "../../lib/dom.js";
import { byId, instant, number, pairs, select, several } from "../../ui/fields.js";
import { fold } from "../../ui/parts.js";

/** @typedef {import("./editor.js").Draft} Draft */
/** @typedef {import("./editor.js").Choices} Choices */

/** @param {Draft} task @param {Choices} choices */
export function notifyFold({ notify }, { channels }) {
  const title = "Notifications";
  if (!channels?.length) {
    return fold(title, "The bell only", h("p.muted", channels ? "Add a webhook, Slack or e-mail channel in Settings to be told there too." : "Your channels could not be loaded. This task keeps those that it has."));
  }
  const topics = { failure: "A failure", approval: "A request for approval", recovery: "A recovery", result: "Every result" };
  return fold(
    title,
    "Webhook, Slack and e-mail",
    several("notify.channel_ids", "Channels", byId(channels), notify?.channel_ids),
    several("notify.on", "Send on", topics, notify?.on, "With none chosen: failures, approvals and recoveries. The bell needs no setting."),
  );
}

/** The settings that only a prompt has. @param {Draft} task @param {Choices} choices */
export function agentFolds(task, { models, integrations }) {
  const ofKind = (/** @type {string} */ kind) => byId(integrations.filter((integration) => integration.kind === kind));
  /** @param {string} path @param {string} label @param {string} kind @param {string[]} [chosen] */
  const preApproved = (path, label, kind, chosen) => Object.keys(ofKind(kind)).length > 0 && several(path, label, ofKind(kind), chosen, "Calls to these need no approval.");
  const { budget } = task;
  const usd = { step: "any", placeholder: "No limit" };
  return [
    fold(
      "Model and budget",
      "What a run may spend",
      h(
        "div.columns.halves",
        select("model", "Model", { "": "The default", ...Object.fromEntries(models.filter((model) => model.available).map(({ name }) => [name, name])) }, task.model),
        select("agent_id", "Agent", { "": "The built-in agent", ...ofKind("agent") }, task.agent_id),
      ),
      h(
        "div.columns",
        number("budget.max_model_calls", "Model calls a run", budget?.max_model_calls, { placeholder: "100" }),
        number("budget.max_tokens", "Tokens a run", budget?.max_tokens, { placeholder: "No limit" }),
        number("budget.max_usd", "US dollars a run", budget?.max_usd, usd),
        number("budget.daily_usd", "US dollars a day", budget?.daily_usd, usd),
        number("budget.monthly_usd", "US dollars a month", budget?.monthly_usd, usd),
      ),
    ),
    fold(
      "Tools and approvals",
      "What it may do without asking",
      pairs("tool_policy", "Tool policy", task.tool_policy, {
        key: "Target",
        choices: { ASK: "Ask me", ALWAYS: "Always allow", DENY: "Never allow" },
        hint: "A target is a tool such as shell or write_file, or app:NAME, app:NAME:POST, mcp:NAME or mcp:NAME:TOOL.",
      }),
      preApproved("pre_approved_app_ids", "Pre-approved apps", "app", task.pre_approved_app_ids),
      preApproved("pre_approved_mcp_server_ids", "Pre-approved MCP servers", "mcp", task.pre_approved_mcp_server_ids),
      h("div.columns", number("approval_timeout_seconds", "Seconds to wait for you", task.approval_timeout_seconds, { placeholder: "86400" })),
    ),
  ];
}

/** @param {Draft} task */
export function policyFolds(task) {
  const { retry, retention } = task;
  const atOnce = number("max_concurrency", "Most runs at once", task.max_concurrency, { placeholder: "10" });
  atOnce.hidden = task.concurrency !== "parallel";
  return [
    fold(
      "Timeout and retries",
      "When a run goes wrong",
      h(
        "div.columns",
        number("timeout_seconds", "Timeout, in seconds", task.timeout_seconds, { placeholder: "Default", hint: "3600 for a prompt, else 300." }),
        number("pause_after_failures", "Pause after failures in a row", task.pause_after_failures, { placeholder: "Never" }),
      ),
      h(
        "div.columns",
        number("retry.max_attempts", "Attempts in all", retry?.max_attempts, { placeholder: "1" }),
        number("retry.backoff_seconds", "First wait, in seconds", retry?.backoff_seconds, { placeholder: "10" }),
        number("retry.max_backoff_seconds", "Longest wait, in seconds", retry?.max_backoff_seconds, { placeholder: "3600" }),
      ),
    ),
    fold(
      "Overlap and catching up",
      "When slots collide or pass",
      h(
        "div.columns.halves",
        select("concurrency", "If the last run is still going", { singleton: "Skip the slot", parallel: "Run beside it" }, task.concurrency, {
          onchange: (event) => (atOnce.hidden = event.target.value !== "parallel"),
        }),
        atOnce,
        select("catch_up", "Slots that passed unrun", { once: "Run once to catch up", skip: "Skip them", all: "Run them all" }, task.catch_up),
        number("catch_up_window_seconds", "How late a slot may run, in seconds", task.catch_up_window_seconds, { placeholder: "Default" }),
        number("jitter_seconds", "Delay each run by up to, in seconds", task.jitter_seconds, { placeholder: "0" }),
        select("scope", "Where it runs", { any: "On any node", master_only: "On the primary node", all_node: "On every node" }, task.scope),
      ),
    ),
    fold(
      "Lifetime and history",
      "When it starts and stops, and what is kept",
      h("div.columns.halves", instant("start_at", "Not before", task.start_at, "In your time zone."), instant("end_at", "Not after", task.end_at)),
      h(
        "div.columns",
        number("max_executions", "Pause after this many runs", task.max_executions, { placeholder: "No limit" }),
        number("retention.days", "Days to keep runs", retention?.days, { placeholder: "Default", hint: "0 is no bound." }),
        number("retention.count", "Runs to keep", retention?.count, { placeholder: "Default" }),
      ),
    ),
  ];
}
