import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ask, confirmed } from "../../ui/dialog.js";
import { lines, pairs, tabbed, text } from "../../ui/fields.js";
import { chip } from "../../ui/parts.js";
import { section } from "./section.js";

/** @param {"app" | "mcp"} kind @param {string} noun @param {Api<"User">} me @param {Api<"Integration">} [saved] */
function edit(kind, noun, me, saved) {
  const byUrl = h(
    "div.stack",
    text("url", kind === "app" ? "Base URL" : "URL", saved?.url, { placeholder: "https://" }),
    text("header", "Header for the credential", saved?.header, { placeholder: "Authorization" }),
    text("credential", "Credential", "", {
      type: "password",
      autocomplete: "new-password",
      hint: saved?.has_credential ? "Leave it empty to keep the present one. A new URL needs it again." : "The header's whole value, such as Bearer TOKEN.",
    }),
  );
  const byCommand = h(
    "div.stack",
    lines("command", "Program and arguments", saved?.command, { hint: "One on each line." }),
    pairs("env", "Environment", {}, { key: "Variable", hint: saved?.env_names.length ? `Any rows replace what it has: ${saved.env_names.join(", ")}.` : "" }),
  );
  let connection = saved?.command.length ? byCommand : byUrl;
  if (!saved && kind === "mcp" && me.operator) connection = tabbed("How it is reached", [["url", "By URL", byUrl], ["command", "As a command", byCommand]], "url").node;
  const fields = [!saved && text("name", "Name", "", { hint: "Lower-case letters, digits, _ and -." }), text("description", "Description", saved?.description), connection];
  return ask({ title: saved ? `Edit ${saved.name}` : `New ${noun}`, action: "Save" }, fields, ({ credential, env, ...rest }) => {
    // These two are never read back, so empty means unchanged.
    const body = { ...rest, credential: credential ?? undefined, env: env ?? undefined };
    return saved ? api.patch("/api/admin/integrations/{id}", { id: saved.id }, body) : api.post("/api/admin/integrations", {}, { ...body, kind });
  });
}

/** @param {"app" | "mcp"} kind @param {string} noun @param {string} title @param {string} lead */
function integrations(kind, noun, title, lead) {
  return (/** @type {Visit} */ { me }) =>
    section((cursor) => api.get("/api/build/integrations", { kind, cursor }), {
      title,
      lead,
      none: `No ${noun}s yet`,
      add: [`New ${noun}`, () => edit(kind, noun, me)],
      columns: [
        ["Name", (item) => [item.name, h("small.muted", item.description)], "lead task"],
        ["Reached at", (item) => h("span.mono.clamp", item.url || item.command.join(" ")), "wide muted bare"],
        ["Status", (item) => (item.disabled ? chip("plain", "Disabled") : chip("good", "Enabled")), "tight bare"],
      ],
      actions: (item) => [
        ["Edit", () => edit(kind, noun, me, item)],
        [item.disabled ? "Enable" : "Disable", () => api.patch("/api/admin/integrations/{id}", { id: item.id }, { disabled: !item.disabled })],
        ["Remove", () => confirmed("Remove", item.name, "Its standing approvals go with it.", () => api.delete("/api/admin/integrations/{id}", { id: item.id }))],
      ],
    });
}

export const apps = integrations("app", "app", "Apps", "HTTP APIs that agents may call, without seeing the credential.");
export const mcpServers = integrations("mcp", "MCP server", "MCP servers", "Servers whose tools agents may use.");
