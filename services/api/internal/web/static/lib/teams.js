import { store } from "./store.js";

/** The teams of which the user is a member. */
export const myTeams = store(/** @type {Api<"Team">[]} */ ([]));

/** The ID of the team whose things are on show, or "" for the user's own. The address holds it, so that links and reloads keep it. */
export const teamID = () => new URLSearchParams(location.search).get("team") ?? "";

export const currentTeam = () => myTeams.get().find(({ id }) => id === teamID());

/** A path that leads to a team's page, or with "" to the user's own, whichever is on show. @param {string} path @param {string} [team] */
export const inTeam = (path, team = "") => `${path}${path.includes("?") ? "&" : "?"}team=${encodeURIComponent(team)}`;

/** Has a path stay with the team that is on show, unless it names another. @param {string} path */
export function withTeam(path) {
  const [base, search] = path.split("?", 2);
  const query = new URLSearchParams(search);
  const team = query.get("team") ?? teamID();
  if (team) query.set("team", team);
  else query.delete("team");
  return query.size ? `${base}?${query}` : base;
}

/** The roles, of which each may do all that the one before may. @type {Choices} */
export const roles = { viewer: "Viewer", responder: "Responder", editor: "Editor" };

/** Whether the user's role allows something here. It only hides controls: the server decides. @param {"responder" | "editor"} role */
export function may(role) {
  const order = Object.keys(roles);
  return !teamID() || order.indexOf(currentTeam()?.role ?? "") >= order.indexOf(role);
}

/** Only an operator may change a task that has a command. @param {Api<"Task">} task @param {Api<"User">} me */
export const mayChange = (task, me) => may("editor") && (me.operator || !(task.shell || task.inputs.some((input) => input.shell)));
