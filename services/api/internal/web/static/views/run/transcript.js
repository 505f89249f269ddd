import { fill, h } from "../../lib/dom.js";
import { markdown } from "../../lib/markdown.js";
import { callInput } from "../../ui/approval.js";
import { icon } from "../../ui/icons.js";

/** Draws a session's messages as they come. */
export function transcript() {
  const node = h("div.transcript", { role: "log", "aria-label": "Transcript", "data-testid": "transcript" });
  /** The assistant's text that is still growing. @type {{node: HTMLElement, text: string} | null} */
  let draft = null;
  /** @type {Map<string, ReturnType<typeof toolCall>>} */
  const calls = new Map();
  const drawDraft = () => draft && fill(draft.node, markdown(draft.text));

  /** @param {Api<"Message">} message */
  function add(message) {
    const { type, role, content, tool_call: call } = message;
    if (type === "text" && role === "assistant") {
      draft ??= { node: node.appendChild(h("div.message.assistant")), text: "" };
      draft.text += content;
      return;
    }
    if (type === "retry") draft?.node.remove();
    else drawDraft();
    draft = null;
    if (type === "tool_call") {
      const drawn = toolCall(call);
      calls.set(call.id, drawn);
      node.append(drawn.node);
    } else if (type === "tool_result" && calls.has(call.id)) calls.get(call.id)?.settle(message);
    else if (type === "text") node.append(h("div.message.user.verbatim", content));
    else node.append(h("p.aside.verbatim", content || "The model's answer broke off, and it was asked again."));
  }

  return {
    node,
    /** @param {Api<"Message">[]} messages */
    append(messages) {
      messages.forEach(add);
      if (messages.length) drawDraft();
    },
  };
}

/** A folded call. What is inside is drawn when it is opened. @param {Api<"ToolCall">} call */
function toolCall({ name, input }) {
  /** @type {Api<"Message"> | undefined} */
  let result;
  const mark = h("span", icon("QUEUED"));
  const inside = h("div.stack");
  const node = h("details.tool", { ontoggle: draw }, h("summary", mark, h("strong", name), h("span.mono.muted", gist(input))), inside);
  function draw() {
    if (node.open) fill(inside, callInput(input), result && h("dl.call", h("dt", result.is_error ? "error" : "result"), h("dd", h("pre", result.content || "(nothing)"))));
  }
  return {
    node,
    /** @param {Api<"Message">} message */
    settle(message) {
      result = message;
      fill(mark, icon(message.is_error ? "FAILED" : "SUCCEEDED"), message.is_error && h("span.unseen", "Failed:"));
      draw();
    },
  };
}

/** @param {string} input */
function gist(input) {
  try {
    const { command, path, summary } = JSON.parse(input);
    return String(command ?? path ?? summary ?? input).slice(0, 200);
  } catch {
    return input.slice(0, 200);
  }
}
