import { ApiError } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";

/** @param {unknown} error */
export const reason = (error) => sentence(error instanceof Error ? error.message : String(error));

export const loading = () => h("div.state.loading", { role: "status" }, "Loading…");

/** @param {string} title @param {Child} [text] @param {...Child} actions */
export function empty(title, text, ...actions) {
  return h("div.state", h("h2", title), text && h("p", text), actions);
}

/** @param {unknown} error @param {() => unknown} retry */
export function failure(error, retry) {
  const missing = error instanceof ApiError && error.status === 404;
  return h(
    "div.state",
    { role: "alert" },
    h("h2", missing ? "Not found" : "This could not be loaded"),
    h("p", reason(error), missing && ". It may have been deleted, or be someone else's."),
    !missing && h("button", { type: "button", onclick: retry }, "Try again"),
  );
}

/** @param {"info" | "warn" | "bad"} tone @param {...Child} content */
export const notice = (tone, ...content) => h(`div.notice.${tone}`, content);

const toasts = h("div.toasts", { role: "status" });
document.body.append(toasts);

/** @param {Child} message @param {"info" | "bad"} tone */
export function toast(message, tone = "info") {
  const note = toasts.appendChild(h(`div.toast.${tone}`, message));
  setTimeout(() => note.remove(), tone === "bad" ? 8000 : 4000);
}
