import { api } from "../../lib/api.js";
import { ago } from "../../lib/format.js";
import { h } from "../../lib/preact.js";
import { ask, reveal, show } from "../../ui/dialog.js";
import { select, text } from "../../ui/fields.js";
import { chip } from "../../ui/parts.js";
import { notice } from "../../ui/states.js";
import { deactivate, reactivate } from "./leaving.js";
import { enabledChip, enabledField, listPage } from "./section.js";
import { tokens } from "./tokens.js";

/** @type {Choices} */
const roles = { user: "User", admin: "Admin" };

/** @param {Api<"User">} me @param {Api<"User">} [saved] */
async function edit(me, saved) {
  // An admin of an operator's tenant is an operator too.
  const powers = me.operator
    ? "An admin of this tenant is an operator: they can run any command on the server, act as any user, and manage every tenant."
    : "An admin can manage this tenant's users and apps, and act as any of its users.";
  const made = await ask({
    title: saved ? `Edit ${saved.name}` : "New user",
    action: saved ? "Save" : "Add",
    saved,
    fields: (draft) => [
      text("name", "Name", { required: true }),
      select("role", "Role", roles),
      draft.get("role") === "admin" && notice("warn", powers),
      saved && enabledField("Their tasks"),
    ],
    submit: (draft) => (saved ? api.patch("/api/admin/users/{id}", { id: saved.id }, draft.changes()) : api.post("/api/admin/users", {}, draft.body())),
  });
  if (made?.answer.token) await reveal(`The first token of ${made.answer.name}`, made.answer.token);
}

/** Links a user to who they are at the provider of single sign-on. @param {Api<"User">} user */
async function link({ id, name }) {
  const route = "/api/admin/users/{user_id}/identity";
  const saved = await api.get(route, { user_id: id });
  const hint = `Whoever you link here, by their subject at ${saved.issuer}, signs in as ${name}, whatever their groups. The server's log has the subject of each refused sign-in. Leave it empty for no link.`;
  await ask({
    title: `Single sign-on for ${name}`,
    action: "Save",
    saved,
    fields: () => [text("subject", "Subject", { hint })],
    submit: (draft) => api.put(route, { user_id: id }, { subject: draft.get("subject") ?? "" }),
  });
}

/** @param {Api<"User">} me */
export function users(me) {
  return listPage({
    title: "Users",
    lead: "Each sees only their own tasks and runs, and those of their teams.",
    none: "No users",
    load: (cursor) => api.get("/api/admin/users", { cursor }),
    add: ["New user", () => edit(me)],
    columns: [
      ["Name", (user) => user.name, "lead"],
      ["Role", (user) => (user.operator ? "Admin and operator" : roles[user.role]), "tight bare"],
      ["Tasks", (user) => (user.deactivated_at ? chip("warn", "Deactivated") : enabledChip(user.effectively_enabled)), "tight"],
      ["Added", (user) => ago(user.created_at), "tight muted"],
    ],
    actions: (user) => [
      ["Edit", () => edit(me, user)],
      !user.deactivated_at && ["Sign-on", () => link(user)],
      !user.deactivated_at && ["Tokens", () => show(user.name, h("div", tokens(user)))],
      user.id !== me.id && [user.deactivated_at ? "Move tasks" : "Deactivate", () => deactivate(user)],
      Boolean(user.deactivated_at) && ["Reactivate", () => reactivate(user)],
    ],
  });
}
