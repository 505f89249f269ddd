import { ApiError } from "../lib/api.js";
import { sentence } from "../lib/format.js";
import { h } from "../lib/preact.js";
import { store } from "../lib/store.js";

/** @param {unknown} error */
export const reason = (error) => sentence(error instanceof Error ? error.message : String(error));

export const loading = () => h("div.state.loading", { role: "status" }, "Loading…");

/** @param {string} title @param {Child} [text] @param {...Child} actions */
export function empty(title, text, ...actions) {
  return h("div.state", h("h2", title), text && h("p", text), actions);
}

/** @param {unknown} error @param {() => unknown} retry */
export function failure(error, retry) {
  if (error instanceof ApiError && error.status === 404) {
    return h("div.state", { role: "alert" }, h("h2", "Not found"), h("p", "It may have been deleted, or be someone else's."));
  }
  return h("div.state", { role: "alert" }, h("h2", "This could not be loaded"), h("p", reason(error)), h("button", { type: "button", onClick: retry }, "Try again"));
}

/** Draws what was loaded, or why it is not here. @template T @param {Loaded<T>} loaded @param {(data: T & ({} | null)) => Child} draw */
export function whenLoaded({ data, error, reload }, draw) {
  if (data !== undefined) return draw(data);
  return error ? failure(error, reload) : loading();
}

/** @param {Tone} tone @param {...Child} content */
export const notice = (tone, ...content) => h("div.notice", { class: tone }, ...content);

const toasts = store(/** @type {{key: number, message: Child, tone: Tone}[]} */ ([]));
let serial = 0;

/** @param {Child} message @param {Tone} tone */
export function toast(message, tone = "info") {
  const key = ++serial;
  toasts.set([...toasts.get(), { key, message, tone }]);
  setTimeout(() => toasts.set(toasts.get().filter((note) => note.key !== key)), tone === "bad" ? 8000 : 4000);
}

export function Toasts() {
  return h("div.toasts", { role: "status" }, toasts.use().map(({ key, message, tone }) => h("div.toast", { key, class: tone }, message)));
}
