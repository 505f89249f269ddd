import { api, everything } from "../lib/api.js";
import { h } from "../lib/preact.js";
import { navigate } from "../lib/router.js";
import { inTeam, myTeams, teamID } from "../lib/teams.js";
import { ask, show } from "./dialog.js";
import { checkbox, select } from "./fields.js";
import { notice, toast } from "./states.js";

/** An admin can name any user, and anyone else themselves and the members of their teams. @param {Api<"User">} me */
async function colleagues(me) {
  if (me.role === "admin") return everything("/api/admin/users");
  const teams = await Promise.all(myTeams.get().map(({ id }) => api.get("/api/teams/{id}", { id })));
  return [me, ...teams.flatMap(({ members }) => members.map(({ user_id, name }) => ({ id: user_id, name })))];
}

/** A transfer takes a missing channel off the task, so making one of that name is not enough. @param {Api<"Need">} need */
export function needWords({ kind, name }) {
  if (!name) return kind === "operator" ? "the right to run commands" : `a ${kind}`;
  return `the ${kind} “${name}”${kind === "channel" ? ", which must then be chosen for the task again" : ""}`;
}

/** Asks for a task's new owner, and follows the task there. @param {Api<"Task">} task @param {Api<"User">} me */
export async function transferTask({ id, name }, me) {
  const teams = myTeams.get().filter((team) => team.role === "editor" && team.id !== teamID());
  const users = (await colleagues(me)).filter((user) => teamID() || user.id !== me.id);
  /** @type {Choices} */
  const owners = Object.fromEntries([
    ...teams.map((team) => [`team_id:${team.id}`, `The team ${team.name}`]),
    ...users.map((user) => [`user_id:${user.id}`, user.id === me.id ? "You" : user.name]),
  ]);
  if (!Object.keys(owners).length) return toast("There is nobody to transfer it to. An admin can make a team, or add you to one.");
  const first = Object.keys(owners)[0];
  const unasked = (/** @type {string} */ owner) => owner.startsWith("user_id:") && owner !== `user_id:${me.id}` && me.role !== "admin";
  const made = await ask({
    title: `Transfer “${name}”`,
    action: "Transfer",
    fields: (draft) => [
      select("owner", "New owner", owners, { hint: "Its runs, sessions and memory go with it. It then uses the new owner's secrets, channels and calendars of the same names." }),
      unasked(draft.get("owner") ?? first) && notice("warn", "It arrives paused, and without its trigger URL and its standing approvals."),
      checkbox("with_chain", "Also transfer the other tasks of its chain"),
      checkbox("force", "If the new owner lacks something that it needs, transfer it paused"),
    ],
    submit(draft) {
      const { owner = first, ...options } = draft.body();
      const [field, to] = owner.split(":");
      return api.post("/api/build/scheduled-tasks/{id}/transfer", { id }, { ...options, [field]: to });
    },
  });
  if (!made) return;
  const { owner, tasks } = made.answer;
  const lacking = tasks.filter(({ missing }) => missing.length);
  if (lacking.length) await show(`What ${owner.name} lacks`, lacking.map((task) => h("p", h("strong", task.name), ` is paused, and needs ${task.missing.map(needWords).join(", ")}.`)));
  if (owner.kind === "team") navigate(inTeam(`/tasks/${id}`, owner.id));
  else navigate(owner.id === me.id ? inTeam(`/tasks/${id}`) : "/tasks");
  toast(`“${name}” now belongs to ${owner.name}.${tasks.some((task) => task.trigger_ended) ? " A trigger or ping URL has ended, so make a new one." : ""}`);
}
