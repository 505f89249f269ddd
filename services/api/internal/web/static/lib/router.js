import { useLayoutEffect } from "./preact.js";
import { store } from "./store.js";
import { teamID, withTeam } from "./teams.js";

export const root = "/craft/v1";

let visit = 0;
const here = () => ({ visit, path: location.pathname.slice(root.length).replace(/\/$/, ""), query: new URLSearchParams(location.search), team: teamID() });

/** The address that is on show, under the app's root. `visit` counts the moves between pages. A change of filter is not one. */
export const place = store(here());

/** The query with which each path was last shown, by team and path. @type {Map<string, string>} */
const queries = new Map();
/** Whether the page has work that leaving would drop. */
let unsaved = () => false;
let shown = location.href;

export const mayLeave = () => !unsaved() || confirm("Leave without saving your changes?");

/** @param {number} [scroll] Where to scroll to, once the page is long enough. */
function arrive(scroll) {
  shown = location.href;
  if (scroll !== undefined) visit++;
  place.set(here());
  queries.set(teamID() + place.get().path, location.search);
  if (scroll === undefined) return;
  scrollTo(0, scroll);
  if (!scroll) return;
  const growth = new ResizeObserver(() => {
    scrollTo(0, scroll);
    if (scrollY >= scroll - 1) growth.disconnect();
  });
  growth.observe(document.body);
  setTimeout(() => growth.disconnect(), 3000);
}

/** The address of a path under the app's root. @param {string} path */
export const hrefOf = (path) => root + withTeam(path);

/** @param {string} href */
function follow(href) {
  history.replaceState({ scroll: scrollY }, "");
  history.pushState(null, "", href);
  arrive(0);
}

/** Goes to a path under the app's root. @param {string} path */
export const navigate = (path) => follow(hrefOf(path));

/** Shows another path in place of this one. @param {string} path */
export function redirect(path) {
  history.replaceState(null, "", hrefOf(path));
  arrive(0);
}

/** The present path, with some parameters changed. Those that are unset are left out. @param {Params} changes */
export function withQuery(changes) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, String(value));
    else query.delete(name);
  }
  return place.get().path + (query.size ? `?${query}` : "");
}

/** Keeps a filter in the address, for a reload or a return, and goes back to the first page. @param {Params} changes */
export function setFilters(changes) {
  history.replaceState(null, "", root + withQuery({ ...changes, pages: null }));
  arrive();
}

/** A path with the filters and page that it was left at. @param {string} path */
export const asLeft = (path) => path + (queries.get(teamID() + path) ?? "");

/** Asks before a link, the Back button or a reload drops unsaved work. @param {() => boolean} hasUnsaved */
export function useLeaveGuard(hasUnsaved) {
  useLayoutEffect(() => {
    unsaved = hasUnsaved;
    return () => (unsaved = () => false);
  });
}

export function startRouter() {
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    const href = link && link.getAttribute("href");
    if (!href || !href.startsWith(`${root}/`) || link.hasAttribute("target")) return;
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    if (mayLeave()) follow(href);
  });
  // A step through the history cannot be refused, only undone, and must not have scrolled the page by then.
  history.scrollRestoration = "manual";
  addEventListener("popstate", (event) => (mayLeave() ? arrive(event.state?.scroll ?? 0) : history.pushState(null, "", shown)));
  addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
  arrive();
}
