import { api } from "./lib/api.js";
import { useLoad } from "./lib/load.js";
import { h, render, useErrorBoundary } from "./lib/preact.js";
import { place, startRouter } from "./lib/router.js";
import { currentTeam, inTeam, myTeams } from "./lib/teams.js";
import { Frame } from "./ui/frame.js";
import { link } from "./ui/parts.js";
import { empty, failure, whenLoaded } from "./ui/states.js";
import { SignIn } from "./views/sign-in.js";

/** @type {[RegExp, () => Promise<{default: (visit: Visit) => Child}>][]} */
const routes = [
  [/^(?:\/overview)?$/, () => import("./views/overview/overview.js")],
  [/^\/tasks$/, () => import("./views/tasks.js")],
  [/^\/tasks\/new$/, () => import("./views/editor/editor.js")],
  [/^\/tasks\/([\w-]+)\/edit$/, () => import("./views/editor/editor.js")],
  [/^\/tasks\/([\w-]+)$/, () => import("./views/task.js")],
  [/^\/tasks\/([\w-]+)\/history$/, () => import("./views/changes/task-history.js")],
  [/^\/changes$/, () => import("./views/changes/changes.js")],
  [/^\/runs$/, () => import("./views/runs.js")],
  [/^\/runs\/([\w-]+)$/, () => import("./views/run/run.js")],
  [/^\/sessions$/, () => import("./views/sessions.js")],
  [/^\/sessions\/([\w-]+)$/, () => import("./views/run/session.js")],
  [/^\/approvals$/, () => import("./views/approvals.js")],
  [/^\/audit$/, () => import("./views/audit/history.js")],
  [/^\/audit\/files$/, () => import("./views/audit/files.js")],
  [/^\/login$/, () => import("./views/login.js")],
  [/^\/mcp-sign-in$/, () => import("./views/settings/mcp-sign-in.js")],
  [/^\/settings(?:\/(\w+))?$/, () => import("./views/settings/settings.js")],
];

/** Loads the page for a path, and draws it. @param {{path: string, me: Api<"User">}} props */
function Page({ path, me }) {
  const route = routes.find(([pattern]) => pattern.test(path));
  const module = useLoad(async () => route?.[1](), []);
  const [crash] = useErrorBoundary((error) => console.error(error));
  if (!route) return h("div", h("h1.unseen", "Not found"), empty("There is no such page", "", link("/tasks", { class: "button" }, "Go to tasks")));
  // A browser does not fetch a module again once that has failed.
  if (crash ?? module.error) return failure(crash ?? module.error, () => location.reload());
  return whenLoaded(module, (page) => h(page.default, { id: route[0].exec(path)?.[1] ?? "", me }));
}

async function loadUser() {
  const [me, teams] = await Promise.all([api.get("/api/me"), api.get("/api/teams")]);
  myTeams.set(teams.items.filter(({ role }) => role));
  return me;
}

const notAMember = () =>
  h("div", h("h1.unseen", "Not found"), empty("This page belongs to a team that you are not in", "An admin can add you to it.", link(inTeam("/tasks"), { class: "button" }, "Go to your tasks")));

function App() {
  const { path, visit, team } = place.use();
  const user = useLoad(loadUser, [team], 60_000);
  myTeams.use();
  return whenLoaded(user, (me) => h(Frame, { me, path, visit, team }, team && !currentTeam() ? notAMember() : h(Page, { key: team + path, path, me })));
}

const container = document.body.appendChild(document.createElement("div"));
if (location.pathname === "/sign-in") {
  render(h(SignIn), container);
} else {
  startRouter();
  render(h(App), container);
}
