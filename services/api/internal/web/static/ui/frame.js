import { request } from "../lib/api.js";
import { stale, useLoad } from "../lib/load.js";
import { h, useLayoutEffect, useRef } from "../lib/preact.js";
import { mayLeave, navigate } from "../lib/router.js";
import { currentTeam, inTeam, may, myTeams } from "../lib/teams.js";
import { countApprovals, decisions } from "./approval.js";
import { badge, Bell } from "./bell.js";
import { iconButton, plainButton } from "./button.js";
import { link } from "./parts.js";
import { notice, Toasts } from "./states.js";

const sections = { overview: "Overview", tasks: "Tasks", runs: "Runs", approvals: "Approvals", sessions: "Sessions", audit: "Audit", changes: "Changes", settings: "Settings" };

/** @type {Choices} */
const roleLimits = {
  viewer: "You are a viewer in this team, so you can read but not act.",
  responder: "You are a responder in this team, so you can run, pause, cancel and approve, but not edit.",
};

const signOut = () => request("/sign-out", { method: "POST" }).then(() => location.assign("/sign-in"));

/** What surrounds every page. @param {{me: Api<"User">, path: string, visit: number, team: string, children?: Child}} props */
export function Frame({ me, path, visit, team, children }) {
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  const focusMain = () => main.current?.focus({ preventScroll: true });
  useLayoutEffect(focusMain, [visit]);
  return [
    h(
      "header.top",
      plainButton("Skip to the content", focusMain, { class: "skip" }),
      h(
        "div",
        link("/overview", { class: "brand" }, h("img", { src: "/static/icon.svg", alt: "", width: 24, height: 24 }), "Belfry"),
        h(Sections, { path, team }),
        h("div.actions", h(Bell, { path }), myTeams.get().length ? switcher(me, path, team) : h("span.muted.who", me.name), iconButton("leave", "Sign out", signOut)),
      ),
    ),
    h(
      "main",
      { ref: main, tabIndex: -1 },
      !me.effectively_enabled && h("div.banner", notice("warn", "Belfry is switched off for you, so your tasks do not run. An admin can switch it on.")),
      currentTeam()?.effectively_enabled === false && h("div.banner", notice("warn", "Belfry is switched off for this team, so its tasks do not run. An admin can switch it on.")),
      currentTeam() && !may("editor") && h("p.muted.banner", { "data-testid": "role" }, roleLimits[currentTeam()?.role ?? ""]),
      children,
    ),
    h(StaleWarning),
    h(Toasts),
  ];
}

/** Chooses whose things are on show. From the page of one task or run, it goes to the other owner's list of them. @param {Api<"User">} me @param {string} path @param {string} team */
function switcher(me, path, team) {
  const list = path.startsWith("/settings/") ? path : `/${path.split("/")[1] ?? "overview"}`;
  const owners = [{ id: "", name: `${me.name} (you)` }, ...myTeams.get()];
  /** @param {Event & {currentTarget: HTMLSelectElement}} event */
  const choose = ({ currentTarget: box }) => (mayLeave() ? navigate(inTeam(list, box.value)) : (box.value = team));
  return h("select.switcher", { "aria-label": "Whose tasks", "data-testid": "team-switcher", value: team, onChange: choose }, owners.map(({ id, name }) => h("option", { value: id }, name)));
}

/** @param {{path: string, team: string}} props */
function Sections({ path, team }) {
  const { data } = useLoad(countApprovals, [path, team, decisions.use()], 5000);
  const current = path.split("/")[1] ?? "overview";
  return h(
    "nav",
    { "aria-label": "Main" },
    Object.entries(sections).map(([id, name]) => link(`/${id}`, { "aria-current": id === current ? "page" : undefined }, name, id === "approvals" && badge(data?.reduce((sum, { waiting }) => sum + waiting, 0)))),
  );
}

/** It floats, so that nothing moves under the pointer when it comes and goes. */
function StaleWarning() {
  return h("div.stale", { role: "status" }, stale.use() && notice("warn", "This page could not be refreshed, and may be out of date. Still trying."));
}
