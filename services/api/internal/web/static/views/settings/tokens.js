import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ago } from "../../lib/format.js";
import { ask, confirmed, dialog, reveal } from "../../ui/dialog.js";
import { instant, text } from "../../ui/fields.js";
import { button, chip } from "../../ui/parts.js";
import { section } from "./section.js";

/** Makes a token, and shows it. @param {Api<"User">} [user] Someone other than the caller. */
async function addToken(user) {
  const fields = [text("name", "Name", "", { placeholder: "API token" }), instant("expires_at", "Expires", null, "Leave it empty for a token that does not expire.")];
  const made = await ask({ title: user ? `New token for ${user.name}` : "New token", action: "Create" }, fields, (body) => api.post("/api/tokens", {}, { ...body, user_id: user?.id }));
  if (made) await reveal("The new token", made.answer.token);
}

/** @param {Api<"Token">} token */
const ended = (token) => (token.revoked_at && "Revoked") || (Date.parse(token.expires_at) < Date.now() && "Expired");

export const tokens = () => list();

/** Shows an admin someone's tokens. @param {Api<"User">} user */
export function showTokens(user) {
  return dialog(user.name, (close) => h("div.stack.broad", h("div", list(user)), h("div.actions.end", button("Close", close))));
}

/** @param {Api<"User">} [user] Someone other than the caller. */
function list(user) {
  return section((cursor) => api.get("/api/tokens", { cursor, user_id: user?.id }), {
    title: "Tokens",
    lead: "For the command line, the API and signing in. Each signed-in browser has one too.",
    none: "No tokens",
    add: ["New token", () => addToken(user)],
    columns: [
      ["Name", (token) => token.name, "lead"],
      ["Status", (token) => chip(ended(token) ? "plain" : "good", ended(token) || "Valid"), "tight bare"],
      ["Made", (token) => ago(token.created_at), "tight muted"],
      ["Expires", (token) => (token.expires_at ? ago(token.expires_at) : "Never"), "tight muted"],
    ],
    actions: (token) => [!ended(token) && ["Revoke", () => confirmed("Revoke", token.name, "Whatever uses it is refused at once.", () => api.delete("/api/tokens/{id}", { id: token.id }))]],
  });
}
