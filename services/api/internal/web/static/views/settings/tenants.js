import { api } from "../../lib/api.js";
import { ago, count } from "../../lib/format.js";
import { h } from "../../lib/preact.js";
import { ask, reveal } from "../../ui/dialog.js";
import { checkbox, halves, number, text, toolPolicy } from "../../ui/fields.js";
import { chip } from "../../ui/parts.js";
import { enabledChip, listPage } from "./section.js";

async function add() {
  const made = await ask({
    title: "New tenant",
    action: "Add",
    fields: () => text("name", "Name", { required: true, hint: "It gets a first admin, whose token is shown next." }),
    submit: (draft) => api.post("/api/admin/tenants", {}, draft.body()),
  });
  if (made) await reveal(`The token of the admin of ${made.answer.name}`, made.answer.admin.token);
}

/** @param {Api<"User">} me @param {Api<"Tenant">} saved */
function edit(me, saved) {
  return ask({
    title: `Edit ${saved.name}`,
    action: "Save",
    saved,
    fields: () => [
      text("name", "Name", { required: true }),
      checkbox("enabled_by_default", "Its users' tasks run", { hint: "A user's own switch overrides this." }),
      h("div.broad", toolPolicy("tool_policy", "Tool policy", "“Never allow” binds every task, and only an admin's task can loosen “Ask first”.")),
      me.operator && halves(number("max_tasks", "Most tasks", { hint: "0 is no limit." }), number("max_running", "Most runs at once", { hint: "0 is no limit. Others wait their turn." })),
    ],
    submit: (draft) => api.patch("/api/admin/tenants/{id}", { id: saved.id }, draft.changes()),
  });
}

/** @param {Api<"Tenant">} tenant */
const quotas = ({ max_tasks, max_running }) => [max_tasks && count(max_tasks, "task"), max_running && `${count(max_running, "run")} at once`].filter(Boolean).join(", ") || "None";

/** @param {Api<"User">} me */
export function tenants(me) {
  return listPage({
    title: "Tenants",
    lead: "Groups of users that share nothing with one another.",
    none: "No tenants",
    load: (cursor) => api.get("/api/admin/tenants", { cursor }),
    add: me.operator && ["New tenant", add],
    columns: [
      ["Name", (tenant) => [tenant.name, " ", tenant.id === me.tenant_id && chip("info", "Yours")], "lead"],
      ["Tasks", (tenant) => enabledChip(tenant.enabled_by_default), "tight"],
      ["Quotas", quotas, "muted"],
      ["Added", (tenant) => ago(tenant.created_at), "tight muted"],
    ],
    actions: (tenant) => [["Edit", () => edit(me, tenant)]],
  });
}
