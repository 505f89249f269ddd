import { h } from "../lib/dom.js";
import { root } from "../lib/router.js";
import { statuses } from "../lib/words.js";
import { icon } from "./icons.js";
import { reason, toast } from "./states.js";

/** A link to a path under the app's root. @param {string} path @param {...(Child | Attributes)} parts */
export const link = (path, ...parts) => h("a", { href: root + path }, ...parts);

/** @param {string} path @param {string} label */
export const backLink = (path, label) => link(path, { class: "back" }, icon("back"), label);

/** @param {Child} title @param {Child} [lead] @param {...Child} actions */
export function heading(title, lead, ...actions) {
  return h("header.heading", h("div", h("h1", title), lead && h("p.muted", lead)), h("div.actions", actions));
}

/** @param {string} title @param {Child} [lead] @param {...Child} actions */
export function subheading(title, lead, ...actions) {
  return h("header.heading.sub", h("div", h("h2", title), lead && h("p.muted", lead)), h("div.actions", actions));
}

/** @param {string} label @param {[path: string, name: string][]} entries @param {string} current */
export function tabLinks(label, entries, current) {
  return h("nav.tabs", { "aria-label": label }, entries.map(([path, name]) => link(path, { "aria-current": path === current && "page" }, name)));
}

/** A button that ignores presses while its action is under way, and reports a failure. @param {Child} label @param {() => unknown} action @param {Attributes} attributes */
export function button(label, action, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await action();
    } catch (error) {
      toast(reason(error), "bad");
    }
    element.ariaBusy = null;
  });
  return element;
}

/** @param {string} name @param {string} label @param {() => unknown} action */
export const iconButton = (name, label, action) => button(icon(name), action, { class: "quiet square", "aria-label": label, title: label });

/** @param {"good" | "bad" | "warn" | "info" | "plain"} tone @param {...(Child | Attributes)} parts */
export const chip = (tone, ...parts) => h(`span.chip.${tone}`, ...parts);

/** @param {string} status */
export const runStatus = (status) => h("span.status", icon(status), statuses[status] ?? status);

/** Labelled values, without those that are unset. @param {[string, Child][]} entries */
export function facts(entries) {
  return h("dl.facts", entries.map(([name, value]) => (value || value === 0) && h("div", h("dt", name), h("dd", value))));
}

/** @param {Child} title @param {Child} note @param {...Child} content */
export function fold(title, note, ...content) {
  return h("details.fold", h("summary", h("strong", title), h("span.muted", note)), h("div.stack", content));
}
