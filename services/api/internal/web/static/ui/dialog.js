import { h } from "../lib/dom.js";
import { form } from "./form.js";
import { button } from "./parts.js";
import { toast } from "./states.js";

/** Shows a modal dialog. @param {string} title @param {(close: () => void) => Child} content @returns {Promise<void>} Settles when it closes. */
export async function dialog(title, content) {
  const element = h("dialog", { "aria-label": title }, h("h2", title), content(() => element.close()));
  document.body.append(element);
  element.showModal();
  await new Promise((resolve) => element.addEventListener("close", resolve));
  element.remove();
  // A refresh may have replaced the button that opened it, to which the browser gives the focus back.
  if (document.activeElement === document.body) document.querySelector("main")?.focus({ preventScroll: true });
}

/**
 * Shows a form, which closes once submit succeeds.
 * @template T
 * @param {{title: string, action: string, danger?: boolean}} words
 * @param {Child} fields
 * @param {(body: Record<string, any>) => Promise<T>} submit
 * @returns {Promise<{answer: T} | undefined>} Nothing if it was dismissed.
 */
export async function ask({ title, action, danger }, fields, submit) {
  let outcome;
  await dialog(title, (close) =>
    form(
      async (body) => {
        outcome = { answer: await submit(body) };
        close();
      },
      fields,
      h("div.actions.end", button("Cancel", close), h(danger ? "button.danger" : "button.primary", action)),
    ),
  );
  return outcome;
}

/** Asks before what cannot be undone. @param {string} action @param {string} name @param {string} consequence @param {() => Promise<unknown>} proceed */
export function confirmed(action, name, consequence, proceed) {
  return ask({ title: `${action} “${name}”?`, action, danger: true }, h("p.muted", consequence), proceed);
}

/** Shows a secret that the server gives out once. @param {string} title @param {string} secret */
export function reveal(title, secret) {
  const copy = () => navigator.clipboard.writeText(secret).then(() => toast("Copied."));
  return dialog(title, (close) =>
    h(
      "div.stack",
      h("p.muted", "Copy it now. It is not shown again."),
      // Without HTTPS there is no Copy button, and a keyboard has no other way to select it.
      h("pre.secret", { tabindex: 0, onfocus: (event) => getSelection()?.selectAllChildren(event.target) }, secret),
      h("div.actions.end", isSecureContext && button("Copy", copy), button("Done", close, { class: "primary" })),
    ),
  );
}
