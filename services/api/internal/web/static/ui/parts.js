import { h, useLayoutEffect } from "../lib/preact.js";
import { asLeft, hrefOf } from "../lib/router.js";
import { statuses } from "../lib/words.js";
import { icon } from "./icons.js";

/** A link to a path under the app's root. @param {string} path @param {Attributes<"a">} attributes @param {...Child} children */
export const link = (path, attributes, ...children) => h("a", { .../** @type {{}} */ (attributes), href: hrefOf(path) }, ...children);

/** @param {string} id @param {Child} name */
export const taskLink = (id, name) => link(`/tasks/${id}`, { class: "name" }, name);

/** @param {string} path @param {string} label */
export const backLink = (path, label) => link(asLeft(path), { class: "back" }, icon("back"), label);

/** @param {{title: string}} props */
function Title({ title }) {
  useLayoutEffect(() => void (document.title = `${title} · Belfry`), [title]);
  return h("h1", title);
}

/** The head of a page, which also names its tab. @param {string} title @param {Child} [lead] @param {...Child} actions */
export function heading(title, lead, ...actions) {
  return h("div.heading", h("div", h(Title, { title }), lead && h("p.muted.verbatim", lead)), h("div.actions", ...actions));
}

/** @param {string} title @param {Child} [lead] @param {...Child} actions */
export function subheading(title, lead, ...actions) {
  return h("div.heading.sub", h("div", h("h2", title), lead && h("p.muted", lead)), h("div.actions", ...actions));
}

/** @param {string} label @param {[path: string, name: string][]} entries @param {string} current */
export function tabLinks(label, entries, current) {
  return h("nav.tabs", { "aria-label": label }, entries.map(([path, name]) => link(path, { "aria-current": path === current ? "page" : undefined }, name)));
}

/** @param {Tone} tone @param {string} label @param {string} [testId] */
export const chip = (tone, label, testId) => h("span.chip", { class: tone, "data-testid": testId }, label);

/** @param {string} status */
export const runStatus = (status) => h("span.status", icon(status), statuses[status] ?? status);

/** Labelled values, without those that are unset. @param {[string, Child][]} entries */
export function facts(entries) {
  return h("dl.facts", entries.map(([name, value]) => (value || value === 0) && h("div", { key: name }, h("dt", name), h("dd", value))));
}

/** @param {string} title @param {Child} note @param {...Child} content */
export function fold(title, note, ...content) {
  return h("details.fold", { key: title }, h("summary", h("strong", title), h("span.muted", note)), h("div.stack", ...content));
}

/** What a task does: its prompt, its command, or its handler with the params. @param {Api<"Task">} task */
export function work({ prompt, shell, handler, monitor }) {
  if (monitor) return h("div", `Its job runs elsewhere, and has ${monitor.grace_seconds} seconds to report after each slot or start.`);
  if (prompt) return h("div.verbatim.work", { tabIndex: 0 }, prompt);
  return h("pre.work", { tabIndex: 0 }, shell?.command ?? `${handler.ref} ${JSON.stringify(handler.params ?? {})}`);
}
