import { api, everything } from "../../lib/api.js";
import { ago } from "../../lib/format.js";
import { h } from "../../lib/preact.js";
import { myTeams, roles } from "../../lib/teams.js";
import { kinds } from "../../lib/words.js";
import { ask, confirmed, show } from "../../ui/dialog.js";
import { byId, select, text } from "../../ui/fields.js";
import { chip } from "../../ui/parts.js";
import { notice } from "../../ui/states.js";
import { enabledChip, enabledField, listPage } from "./section.js";

const memberRoute = "/api/teams/{team_id}/members/{user_id}";
const rolesHint = "A viewer reads. A responder also runs, pauses, cancels and decides approvals. An editor also changes things.";
const urlsEnd = "The trigger URLs that they made for the team's tasks end, and so do ping URLs that start a chain.";

/** Reads the teams, and brings the switcher up to date with them. */
async function loadTeams() {
  const teams = await api.get("/api/teams");
  myTeams.set(teams.items.filter(({ role }) => role));
  return teams;
}

/** @param {Api<"Team">} [saved] */
function edit(saved) {
  return ask({
    title: saved ? `Edit ${saved.name}` : "New team",
    action: saved ? "Save" : "Add",
    saved,
    fields: () => [
      text("name", "Name", { required: true, hint: saved ? undefined : "You become its first editor." }),
      saved && enabledField("Its tasks"),
    ],
    submit: (draft) => (saved ? api.patch("/api/teams/{id}", { id: saved.id }, draft.changes()) : api.post("/api/teams", {}, draft.body())),
  });
}

/** @param {string} team_id @param {Api<"Member">} [saved] */
async function editMember(team_id, saved) {
  const [users, { members }] = await Promise.all([everything("/api/admin/users"), api.get("/api/teams/{id}", { id: team_id })]);
  const others = byId(users.filter(({ id }) => !members.some(({ user_id }) => user_id === id)));
  return ask({
    title: saved ? `The role of ${saved.name}` : "New member",
    action: saved ? "Save" : "Add",
    saved,
    fields: (draft) => [
      !saved && select("user_id", "User", { "": "Choose", ...others }, { required: true }),
      select("role", "Role", roles, { hint: rolesHint }),
      saved?.role === "editor" && draft.get("role") !== "editor" && notice("warn", urlsEnd),
    ],
    submit(draft) {
      const { user_id = saved?.user_id, role = "viewer" } = draft.body();
      return api.put(memberRoute, { team_id, user_id }, { role });
    },
  });
}

/** @param {Api<"Team">} team @param {boolean} admin */
function members({ id }, admin) {
  return listPage({
    title: "Members",
    lead: rolesHint,
    none: "No members",
    load: async () => ({ items: (await api.get("/api/teams/{id}", { id })).members }),
    add: admin && ["New member", () => editMember(id)],
    columns: [
      ["Name", (member) => member.name, "lead"],
      ["Role", (member) => roles[member.role], "tight bare"],
    ],
    actions: admin
      ? (member) => [
          ["Change role", () => editMember(id, member)],
          ["Remove", () => confirmed("Remove", member.name, `They lose access at once. The team's tasks go on. ${member.role === "editor" ? urlsEnd : ""}`, () => api.delete(memberRoute, { team_id: id, user_id: member.user_id }))],
        ]
      : undefined,
  });
}

/** @param {Api<"User">} me */
export function teams(me) {
  const admin = me.role === "admin";
  return listPage({
    title: "Teams",
    lead: "A team owns tasks and all that they use. Its tasks run as the team, so they outlive any member.",
    none: admin ? "No teams yet" : "You are in no team",
    load: loadTeams,
    add: admin && ["New team", () => edit()],
    columns: [
      ["Name", (team) => team.name, "lead"],
      ["Your role", (team) => roles[team.role] ?? "None", "tight"],
      ["Members", (team) => team.member_count, "tight"],
      ["Tasks", (team) => enabledChip(team.effectively_enabled), "tight"],
    ],
    actions: (team) => [
      ["Members", () => show(team.name, h("div", members(team, admin)))],
      admin && ["Edit", () => edit(team)],
      admin && ["Delete", () => confirmed("Delete", team.name, "Its secrets, channels, skills, calendars and past runs go with it. It must have no tasks.", () => api.delete("/api/teams/{id}", { id: team.id }))],
    ],
  });
}

export function tenantTasks() {
  const consequence = "It is paused, and its unfinished runs are cancelled. Its owner can see that you stopped it, and can resume it.";
  return listPage({
    title: "Everyone's tasks",
    lead: "You can see that a task exists, and stop it. What it does stays private to its owner.",
    none: "Nobody has a task",
    live: true,
    load: (cursor) => api.get("/api/admin/tasks", { cursor }),
    columns: [
      ["Name", (task) => [task.name, h("small.muted", kinds[task.kind])], "lead task"],
      ["Owner", ({ owner }) => (owner.kind === "team" ? `The team ${owner.name}` : owner.name), "tight"],
      ["Status", (task) => (task.status === "ACTIVE" ? chip("good", "Active") : chip("plain", "Paused")), "tight bare"],
      ["Next run", (task) => (task.next_run_at ? ago(task.next_run_at) : "None"), "tight muted"],
      ["Unfinished runs", (task) => task.unfinished_runs, "tight"],
    ],
    actions: ({ id, name, status, unfinished_runs }) => [
      (status === "ACTIVE" || unfinished_runs > 0) && ["Stop", () => confirmed("Stop", name, consequence, () => api.post("/api/admin/tasks/{id}/stop", { id }))],
    ],
  });
}
