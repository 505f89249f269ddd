import { request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bell } from "./bell.js";
import { iconButton, link } from "./parts.js";
import { notice } from "./states.js";

/** Draws what surrounds every view, and returns the place for the view. @param {Api<"User">} me */
export function frame(me) {
  const waiting = h("span.badge", { hidden: true });
  const links = [
    link("/tasks", "Tasks"),
    link("/runs", "Runs"),
    link("/approvals", "Approvals", waiting),
    link("/sessions", "Sessions"),
    link("/audit", "Audit"),
    link("/settings", "Settings"),
  ];
  addEventListener("visit", () => {
    for (const entry of links) entry.ariaCurrent = location.pathname.startsWith(entry.pathname) ? "page" : null;
  });
  const signOut = () => request("/sign-out", { method: "POST" }).then(() => location.assign("/sign-in"));
  const main = h("main", { tabindex: -1 });
  document.body.prepend(
    h("button.skip", { onclick: () => main.focus() }, "Skip to the content"),
    h(
      "header.top",
      h(
        "div",
        link("/tasks", { class: "brand" }, h("img", { src: "/static/icon.svg", alt: "", width: 24, height: 24 }), "Belfry"),
        h("nav", { "aria-label": "Main" }, links),
        h("div.actions", bell(waiting), h("span.muted.who", me.name), iconButton("leave", "Sign out", signOut)),
      ),
    ),
    h(
      "div.banners",
      h("div.when-stale", { role: "status" }, notice("warn", "This page could not be refreshed, and may be out of date. Still trying.")),
      !me.effectively_enabled && notice("warn", "Belfry is switched off for you, so your tasks do not run. An admin can switch it on."),
    ),
    main,
  );
  return main;
}
