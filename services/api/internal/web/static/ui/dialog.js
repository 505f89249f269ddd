import { ApiError } from "../lib/api.js";
import { useDraft } from "../lib/draft.js";
import { count } from "../lib/format.js";
import { h, render, useLayoutEffect, useRef, useState } from "../lib/preact.js";
import { place, useLeaveGuard } from "../lib/router.js";
import { plainButton } from "./button.js";
import { Form } from "./form.js";
import { taskLink } from "./parts.js";

/** @typedef {{close: () => void}} Opened */

/** Draws a component that holds a Dialog. @param {(props: Opened) => Child} Content @returns {Promise<void>} Settles when it closes. */
async function open(Content) {
  const host = document.body.appendChild(document.createElement("div"));
  await new Promise((resolve) => render(h(Content, { close: () => resolve(null) }), host));
  // Closing gives the focus back to the button that opened it, if that is still there.
  host.querySelector("dialog")?.close();
  render(null, host);
  host.remove();
  if (document.activeElement === document.body) document.querySelector("main")?.focus({ preventScroll: true });
}

/** @param {Opened & {title: string, question?: () => string | false, children?: Child}} props `question` is asked before Escape drops anything. */
function Dialog({ title, close, question, children }) {
  const element = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const { team, path } = place.use();
  const page = team + path;
  const openedAt = useRef(page).current;
  useLayoutEffect(() => (page === openedAt ? element.current?.showModal() : close()), [page]);

  /** @param {Event} event */
  function dismiss(event) {
    event.preventDefault();
    const asked = question?.();
    if (!asked || confirm(asked)) close();
  }
  // A browser lets a page refuse only one cancel event in a row, so the key itself is caught.
  const onKeyDown = (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && !event.isComposing && dismiss(event);
  return h("dialog", { ref: element, "aria-label": title, onKeyDown, onCancel: (event) => event.target === element.current && dismiss(event), onClose: close }, h("h2", title), children);
}

/** Shows something that needs no answer. @param {string} title @param {Child} content */
export function show(title, content) {
  return open(({ close }) => h(Dialog, { title, close }, h("div.stack.broad", content, h("div.actions.end", plainButton("Close", close)))));
}

/**
 * Shows a form, which closes once `submit` succeeds.
 * @template T
 * @param {object} form
 * @param {string} form.title
 * @param {string} form.action What its button says.
 * @param {boolean} [form.danger]
 * @param {object} [form.saved] What its fields start from.
 * @param {(draft: Draft) => Child} form.fields
 * @param {(draft: Draft) => Promise<T>} form.submit
 * @returns {Promise<{answer: T} | undefined>} Nothing if it was dismissed.
 */
export async function ask({ title, action, danger, saved, fields, submit }) {
  let outcome;
  await open(({ close }) => {
    const draft = useDraft(saved);
    useLeaveGuard(() => draft.dirty());
    async function send() {
      outcome = { answer: await submit(draft) };
      close();
    }
    const buttons = h("div.actions.end", plainButton("Cancel", close), h(danger ? "button.danger" : "button.primary", action));
    return h(Dialog, { title, close, question: () => draft.dirty() && "Close this, and lose what you typed?" }, h(Form, { draft, submit: send, buttons }, fields(draft)));
  });
  return outcome;
}

/** Asks before what cannot be undone. @param {string} action @param {string} name @param {Child} consequence @param {() => Promise<unknown>} proceed */
export function confirmed(action, name, consequence, proceed) {
  return ask({ title: `${action} “${name}”?`, action, danger: true, fields: () => h("div.stack.muted", consequence), submit: proceed });
}

/**
 * Asks before removing something. If tasks turn out to use it, it names them and asks again.
 * @param {string} action @param {string} name
 * @param {{always: string, toTasks: string}} consequences
 * @param {(params: {force: string}) => Promise<unknown>} remove
 */
export async function confirmedRemoval(action, name, { always, toTasks }, remove) {
  /** @type {ApiError | undefined} */
  let inUse;
  const removeUnused = () => remove({ force: "false" }).catch((error) => (error instanceof ApiError && error.field === "force" ? (inUse = error) : Promise.reject(error)));
  await confirmed(action, name, always, removeUnused);
  if (!inUse) return;
  const { tasks, otherTasks } = inUse;
  const users = h("ul.users", tasks.map((task) => h("li", taskLink(task.id, task.name))), otherTasks > 0 && h("li", count(otherTasks, "other task")));
  await ask({ title: `“${name}” is in use`, action: `${action} anyway`, danger: true, fields: () => [users, h("p.muted", toTasks)], submit: () => remove({ force: "true" }) });
}

/** Shows a secret that the server gives out once. @param {string} title @param {string} secret */
export function reveal(title, secret) {
  return open(({ close }) => {
    const [copied, setCopied] = useState(false);
    return h(
      Dialog,
      { title, close, question: () => !copied && "Close this without copying? It is not shown again." },
      h(
        "div.stack",
        { onCopy: () => setCopied(true) },
        h("p.muted", "Copy it now. It is not shown again."),
        // Without HTTPS there is no Copy button, and a keyboard has no other way to select it.
        h("pre.secret", { tabIndex: 0, onFocus: (event) => getSelection()?.selectAllChildren(event.currentTarget) }, secret),
        h(
          "div.actions.end",
          isSecureContext && plainButton(copied ? "Copied" : "Copy", () => navigator.clipboard.writeText(secret).then(() => setCopied(true))),
          plainButton("Done", close, { class: "primary" }),
        ),
      ),
    );
  });
}
