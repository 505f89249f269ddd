import { api, request } from "../lib/api.js";
import { stale, useLoad } from "../lib/load.js";
import { h, useLayoutEffect, useRef } from "../lib/preact.js";
import { decisions } from "./approval.js";
import { badge, Bell } from "./bell.js";
import { iconButton, plainButton } from "./button.js";
import { link } from "./parts.js";
import { notice, Toasts } from "./states.js";

const sections = { overview: "Overview", tasks: "Tasks", runs: "Runs", approvals: "Approvals", sessions: "Sessions", audit: "Audit", changes: "Changes", settings: "Settings" };

const signOut = () => request("/sign-out", { method: "POST" }).then(() => location.assign("/sign-in"));

/** What surrounds every page. @param {{me: Api<"User">, path: string, visit: number, children?: Child}} props */
export function Frame({ me, path, visit, children }) {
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
        h(Sections, { path }),
        h("div.actions", h(Bell, { path }), h("span.muted.who", me.name), iconButton("leave", "Sign out", signOut)),
      ),
    ),
    h(
      "main",
      { ref: main, tabIndex: -1 },
      !me.effectively_enabled && h("div.banner", notice("warn", "Belfry is switched off for you, so your tasks do not run. An admin can switch it on.")),
      children,
    ),
    h(StaleWarning),
    h(Toasts),
  ];
}

/** @param {{path: string}} props */
function Sections({ path }) {
  const { data } = useLoad(() => api.get("/api/build/approvals", { limit: 100 }), [path, decisions.use()], 5000);
  const current = path.split("/")[1] ?? "overview";
  return h(
    "nav",
    { "aria-label": "Main" },
    Object.entries(sections).map(([id, name]) => link(`/${id}`, { "aria-current": id === current ? "page" : undefined }, name, id === "approvals" && badge(data?.items.length))),
  );
}

/** It floats, so that nothing moves under the pointer when it comes and goes. */
function StaleWarning() {
  return h("div.stale", { role: "status" }, stale.use() && notice("warn", "This page could not be refreshed, and may be out of date. Still trying."));
}
