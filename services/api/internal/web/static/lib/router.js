import { empty, failure, loading } from "../ui/states.js";
import { fill, h } from "./dom.js";

export const root = "/craft/v1";

/** Asks whether the view may be left. @type {() => boolean} */
let mayLeave = () => true;

/** Goes to a path under the app's root. @param {string} path */
export function navigate(path) {
  history.pushState(null, "", root + path);
  redraw();
}

/** Draws the present view afresh. */
export function redraw() {
  dispatchEvent(new Event("visit"));
}

/** Keeps a view's filters in the address, for a reload or a return. @param {Params} filters */
export function remember(filters) {
  const query = new URLSearchParams(Object.entries(filters).flatMap(([name, value]) => (value ? [[name, String(value)]] : [])));
  history.replaceState(null, "", location.pathname + (query.size ? `?${query}` : ""));
}

/** Asks before a link, the Back button or a reload drops unsaved work. @param {AbortSignal} signal @param {() => boolean} unsaved */
export function guard(signal, unsaved) {
  mayLeave = () => signal.aborted || !unsaved() || confirm("Leave without saving your changes?");
  addEventListener("beforeunload", (event) => unsaved() && event.preventDefault(), { signal });
}

/** @param {[RegExp, () => Promise<{default: View}>][]} routes @param {HTMLElement} main @param {Api<"User">} me */
export function startRouter(routes, main, me) {
  let visit = new AbortController();
  let address = location.href;

  /** @param {AbortSignal} signal */
  async function draw(signal) {
    const path = location.pathname.slice(root.length).replace(/\/$/, "") || "/tasks";
    for (const [pattern, load] of routes) {
      const match = pattern.exec(path);
      if (match) return (await load()).default({ id: match[1] ?? "", query: new URLSearchParams(location.search), me, signal });
    }
    return empty("There is no such page", "", h("a.button", { href: `${root}/tasks` }, "Go to tasks"));
  }

  async function show() {
    visit.abort();
    address = location.href;
    const { signal } = (visit = new AbortController());
    fill(main, loading());
    const view = await draw(signal).catch((error) => failure(error, redraw));
    if (signal.aborted) return;
    fill(main, view);
    document.title = [main.querySelector("h1")?.textContent, "Belfry"].filter(Boolean).join(" · ");
    scrollTo(0, 0);
    /** @type {HTMLElement} */ (main.querySelector("[data-first]") ?? main).focus({ preventScroll: true });
  }

  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link || link.target || !link.getAttribute("href")?.startsWith(`${root}/`)) return;
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    if (mayLeave()) navigate(link.pathname.slice(root.length) + link.search);
  });
  // A step through the history cannot be refused, only undone, and must not have scrolled the page by then.
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => (mayLeave() ? redraw() : history.pushState(null, "", address)));
  addEventListener("visit", show);
  redraw();
}
