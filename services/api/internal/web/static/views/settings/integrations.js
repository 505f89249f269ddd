import { api } from "../../lib/api.js";
import { count } from "../../lib/format.js";
import { h } from "../../lib/preact.js";
import { ask, confirmedRemoval } from "../../ui/dialog.js";
import { byId, checkbox, lines, pairs, parseNumber, several, tabs, text, textarea, withRemoved } from "../../ui/fields.js";
import { chip } from "../../ui/parts.js";
import { signIn, signOut } from "./mcp-sign-in.js";
import { listPage } from "./section.js";

/** @typedef {"app" | "mcp" | "agent"} Kind */

const route = "/api/admin/integrations/{id}";

/** The credential and the environment are never read back, so empty means unchanged. @param {Kind} kind @param {Api<"Integration">} [saved] */
function connectionFields(kind, saved) {
  return {
    url: [
      text("url", kind === "app" ? "Base URL" : "URL", { required: true, placeholder: "https://" }),
      text("header", "Header for the credential", { placeholder: "Authorization" }),
      text("credential", "Credential", {
        type: "password",
        autocomplete: "new-password",
        hint: saved?.has_credential ? "Leave it empty to keep the present one. A new URL needs it again." : "The header's whole value, such as Bearer TOKEN.",
      }),
    ],
    command: [
      lines("command", "Program and arguments", { required: true, hint: "One on each line." }, String),
      pairs("env", "Environment", { name: "Variable", hint: saved?.env_names.length ? `Any rows replace what it has: ${saved.env_names.join(", ")}.` : "" }),
      kind === "agent" && [
        lines("read_paths", "Folders that it may read", { hint: "One on each line, beside the system's own." }, String),
        lines("allowed_hosts", "Hosts that it may reach", { rows: 1, hint: "One on each line, such as its model's." }),
        lines("connect_ports", "Ports that it may connect to", { rows: 1, hint: "One on each line. A port is open on every host, so prefer naming hosts." }, (line) => parseNumber(line.trim(), true)),
        checkbox("listen", "It may listen on a port"),
        text("auth_method", "Method of authentication", { hint: "Its ID in ACP. With none, one is chosen when the agent asks." }),
      ],
    ],
  };
}

/** @param {Kind} kind @param {string} noun @param {Api<"User">} me @param {Api<"Integration">} [saved] */
async function edit(kind, noun, me, saved) {
  const teams = withRemoved(byId((await api.get("/api/teams")).items), saved?.team_ids, () => "A deleted team");
  return ask({
    title: saved ? `Edit ${saved.name}` : `New ${noun}`,
    action: "Save",
    saved: { ...saved, ui: { reached: kind === "agent" || saved?.command.length ? "command" : "url" } },
    fields: (draft) => [
      !saved && text("name", "Name", { required: true, hint: "Lower-case letters, digits, _ and -." }),
      textarea("description", "Description", { rows: 1 }),
      !saved && kind === "mcp" && me.operator && tabs("ui.reached", "How it is reached", { url: "By URL", command: "As a command" }),
      connectionFields(kind, saved)[/** @type {"url" | "command"} */ (draft.get("ui.reached"))],
      Object.keys(teams).length > 0 && several("team_ids", "Only for these teams", teams, { hint: "With none chosen, everyone in the tenant may use it." }),
    ],
    submit: (draft) => (saved ? api.patch(route, { id: saved.id }, draft.changes()) : api.post("/api/admin/integrations", {}, { ...draft.body(), kind })),
  });
}

/** @param {Api<"Integration">} item */
function status({ disabled, sign_in }) {
  if (disabled) return chip("plain", "Disabled");
  return sign_in === "expired" ? chip("bad", "Sign-in expired") : chip("good", sign_in ? "Signed in" : "Enabled");
}

/** @param {Kind} kind @param {string} noun @param {string} title @param {string} lead @param {string} toTasks What its removal does to the tasks that name it. */
function integrations(kind, noun, title, lead, toTasks) {
  return (/** @type {Api<"User">} */ me) =>
    listPage({
      title,
      lead,
      none: `No ${noun}s yet`,
      load: (cursor) => api.get("/api/build/integrations", { kind, cursor }),
      add: [`New ${noun}`, () => edit(kind, noun, me)],
      columns: [
        ["Name", (item) => [item.name, h("small.muted", item.description)], "lead task"],
        [kind === "agent" ? "Command" : "Reached at", (item) => h("span.mono.clamp", item.url || item.command.join(" ")), "wide muted bare"],
        ["For", (item) => (item.team_ids.length ? count(item.team_ids.length, "team") : "Everyone"), "tight muted"],
        ["Status", status, "tight bare"],
      ],
      actions: (item) => [
        ["Edit", () => edit(kind, noun, me, item)],
        kind === "mcp" && Boolean(item.url) && (item.sign_in === "signed_in" ? ["Sign out", () => signOut(item)] : ["Sign in", () => signIn(item)]),
        [item.disabled ? "Enable" : "Disable", () => api.patch(route, { id: item.id }, { disabled: !item.disabled })],
        ["Remove", () => confirmedRemoval("Remove", item.name, { always: "Its standing approvals go with it.", toTasks }, (params) => api.delete(route, { id: item.id, ...params }))],
      ],
    });
}

export const apps = integrations("app", "app", "Apps", "HTTP APIs that agents may call, without seeing the credential.", "These tasks pre-approve it, and will no longer be able to call it.");
export const mcpServers = integrations("mcp", "MCP server", "MCP servers", "Servers whose tools agents may use.", "These tasks pre-approve it, and will no longer have its tools.");
export const agents = integrations("agent", "outside agent", "Outside agents", "Programs that speak ACP, which a task can use in place of the built-in agent.", "The runs of these tasks will fail until they are given another agent.");
