import { api, everything } from "../../lib/api.js";
import { ago } from "../../lib/format.js";
import { ask, confirmed, reveal } from "../../ui/dialog.js";
import { byId, instant, select, several, text } from "../../ui/fields.js";
import { chip } from "../../ui/parts.js";
import { listPage } from "./section.js";

/** @type {Choices} */
const scopes = { full: "Do all that its user may", read: "Only read", run: "Only run chosen tasks" };

/** Makes a token, and shows it. @param {Api<"User">} [user] Someone other than the caller. */
async function add(user) {
  const tasks = byId(await everything("/api/build/scheduled-tasks", { exclude_built_in: true }));
  const made = await ask({
    title: user ? `New token for ${user.name}` : "New token",
    action: "Create",
    fields: (draft) => [
      text("name", "Name", { placeholder: "API token" }),
      select("scope", "It may", scopes),
      draft.get("scope") === "run" && several("task_ids", "Tasks", tasks, { hint: "It can start these, and read them and their runs." }),
      instant("expires_at", "Expires", { hint: "Leave it empty for a token that does not expire." }),
    ],
    submit: (draft) => api.post("/api/tokens", {}, { ...draft.body(), task_ids: draft.get("scope") === "run" ? draft.get("task_ids") : [], user_id: user?.id }),
  });
  if (made) await reveal("The new token", made.answer.token);
}

/** @param {Api<"Token">} token */
const ended = (token) => (token.revoked_at && "Revoked") || (Date.parse(token.expires_at) < Date.now() && "Expired");

/** @param {Api<"Token">} token */
function allowed({ scope, task_ids, task_names }) {
  if (scope !== "run") return scope === "read" ? "Read" : "Do anything";
  return `Run ${task_names.length === task_ids.length ? task_names.join(", ") : `chosen tasks (${task_ids.length})`}`;
}

/** @param {Api<"User">} [user] Someone other than the caller. */
export function tokens(user) {
  return listPage({
    title: "Tokens",
    lead: "For the command line, the API and signing in. Each signed-in browser and command line has one too.",
    none: "No tokens",
    load: (cursor) => api.get("/api/tokens", { cursor, user_id: user?.id }),
    add: ["New token", () => add(user)],
    columns: [
      ["Name", (token) => token.name, "lead"],
      ["Status", (token) => chip(ended(token) ? "plain" : "good", ended(token) || "Valid"), "tight bare"],
      ["May", allowed, "muted"],
      ["Made", (token) => ago(token.created_at), "tight muted"],
      ["Expires", (token) => (token.expires_at ? ago(token.expires_at) : "Never"), "tight muted"],
    ],
    actions: (token) => [!ended(token) && ["Revoke", () => confirmed("Revoke", token.name, "Whatever uses it is refused at once.", () => api.delete("/api/tokens/{id}", { id: token.id }))]],
  });
}
