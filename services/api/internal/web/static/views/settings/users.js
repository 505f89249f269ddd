import { api } from "../../lib/api.js";
import { ago } from "../../lib/format.js";
import { ask, reveal } from "../../ui/dialog.js";
import { select, text } from "../../ui/fields.js";
import { chip } from "../../ui/parts.js";
import { section } from "./section.js";
import { showTokens } from "./tokens.js";

/** @type {Record<string, string>} */
const roles = { user: "User", admin: "Admin" };

async function add() {
  const made = await ask({ title: "New user", action: "Add" }, [text("name", "Name"), select("role", "Role", roles)], (body) => api.post("/api/admin/users", {}, body));
  if (made) await reveal(`The first token of ${made.answer.name}`, made.answer.token);
}

/** @param {Api<"User">} user */
function edit({ id, name, role, enabled }) {
  const fields = [
    text("name", "Name", name),
    select("role", "Role", roles, role),
    select("enabled", "Their tasks", { "": "Follow the tenant's default", true: "Run", false: "Are skipped" }, String(enabled ?? "")),
  ];
  return ask({ title: `Edit ${name}`, action: "Save" }, fields, (body) => api.patch("/api/admin/users/{id}", { id }, { ...body, enabled: JSON.parse(body.enabled) }));
}

export function users() {
  return section((cursor) => api.get("/api/admin/users", { cursor }), {
    title: "Users",
    lead: "Each sees only their own tasks and runs.",
    none: "No users",
    add: ["New user", add],
    columns: [
      ["Name", (user) => user.name, "lead"],
      ["Role", (user) => (user.operator ? "Admin and operator" : roles[user.role]), "tight bare"],
      ["Tasks", (user) => (user.effectively_enabled ? chip("good", "On") : chip("plain", "Off")), "tight"],
      ["Added", (user) => ago(user.created_at), "tight muted"],
    ],
    actions: (user) => [
      ["Edit", () => edit(user)],
      ["Tokens", () => showTokens(user)],
    ],
  });
}
