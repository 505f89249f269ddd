import { h } from "../../lib/dom.js";
import { form } from "../../ui/form.js";

/** A box for a message. Enter sends it, and Shift+Enter starts a line. @param {string} label @param {string} placeholder @param {(content: string) => Promise<unknown>} send */
export function composer(label, placeholder, send) {
  const input = h("textarea", { rows: 1, placeholder, "aria-label": label, "data-testid": "message-input" });
  const submit = h("button.primary", { "data-testid": "send-message" }, "Send");
  const node = form(async () => {
    if (submit.disabled || !input.value.trim()) return;
    await send(input.value);
    input.value = "";
  }, h("div.composer", input, submit));
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    node.requestSubmit();
  });
  return { node, submit };
}
