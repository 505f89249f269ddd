import { api } from "../../lib/api.js";
import { useLoad } from "../../lib/load.js";
import { h } from "../../lib/preact.js";
import { ask, show } from "../../ui/dialog.js";
import { byId, checkbox, select } from "../../ui/fields.js";
import { whenLoaded } from "../../ui/states.js";
import { needWords } from "../../ui/transfer.js";

const route = "/api/admin/users/{id}/deactivate";

/** It also gives a team the tasks of a user who is deactivated already. @param {Api<"User">} user */
export async function deactivate({ id, name, deactivated_at }) {
  const teams = byId((await api.get("/api/teams")).items);
  const made = await ask({
    title: deactivated_at ? `Move the tasks of ${name}` : `Deactivate ${name}?`,
    action: deactivated_at ? "Move them" : "Deactivate",
    danger: true,
    fields: (draft) => [
      !deactivated_at && h("p.muted", "Their tokens, sign-ins and trigger URLs end at once. Reactivating them brings none of those back."),
      select("transfer_to_team_id", "Their tasks", { "": "Are paused", ...Object.fromEntries(Object.entries(teams).map(([team, title]) => [team, `Move to ${title}`])) }),
      h(Preview, { id, active: !deactivated_at, team: draft.body().transfer_to_team_id, keep: draft.body().keep_issued_tokens }),
    ],
    submit: (draft) => api.post(route, { id }, draft.body()),
  });
  if (made) await show(`${name} is deactivated`, consequences(made.answer));
}

/** @param {{id: string, active: boolean, team?: string, keep?: boolean}} props */
function Preview({ id, active, team, keep }) {
  const loaded = useLoad(() => api.post(route, { id }, { transfer_to_team_id: team, keep_issued_tokens: keep, dry_run: true }), [team, keep]);
  return [
    active && Boolean(keep || loaded.data?.issued_tokens.length) && checkbox("keep_issued_tokens", "Keep the tokens that they made for others"),
    h("div.preview", { "data-testid": "deactivation-preview" }, h("strong", "What will happen"), whenLoaded(loaded, consequences)),
  ];
}

/** @param {Api<"Deactivation">} done */
function consequences({ team, transferred_tasks, paused_tasks, ended_triggers, left_teams, revoked_tokens, issued_tokens }) {
  /** @param {string} title @param {string[]} lines */
  const list = (title, lines) => lines.length > 0 && h("div", h("p.muted", title), h("ul.users", { tabIndex: 0 }, lines.map((line) => h("li", line))));
  /** @param {Api<"TransferredTask">} task */
  const moved = ({ name, missing }) => (missing.length ? `${name} (paused, because the team lacks ${missing.map(needWords).join(", ")})` : name);
  /** @param {boolean} revoked */
  const issued = (revoked) => issued_tokens.filter((token) => token.revoked === revoked).map(({ user_name, name }) => `${user_name}: ${name}`);
  return h(
    "div.stack",
    h("p", `Tokens, sign-ins and links ended: ${revoked_tokens}`),
    team ? list(`Moved to ${team.name}`, transferred_tasks.map(moved)) : list("Paused", paused_tasks.map(({ name }) => name)),
    list("Trigger URLs ended", ended_triggers.map(({ name }) => name)),
    list("Tokens that they made for others, revoked", issued(true)),
    list("Tokens that they made for others, which still work", issued(false)),
    list("No longer a member of", left_teams.map(({ name }) => name)),
  );
}

/** @param {Api<"User">} user */
export function reactivate({ id, name }) {
  return ask({
    title: `Reactivate ${name}?`,
    action: "Reactivate",
    fields: () => h("p.muted", "They can sign in or be given a token again. Their paused tasks stay paused, and they are in no team until they are added."),
    submit: () => api.post("/api/admin/users/{id}/reactivate", { id }, {}),
  });
}
