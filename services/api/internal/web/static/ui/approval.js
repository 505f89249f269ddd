import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago } from "../lib/format.js";
import { ask } from "./dialog.js";
import { textarea } from "./fields.js";
import { icon } from "./icons.js";
import { button, link } from "./parts.js";
import { toast } from "./states.js";

/** Spells out the characters that could hide or reorder a part of a call. @param {string} text */
function visible(text) {
  return text.split(/((?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}])/u).map((part, i) => (i % 2 ? h("mark", `\\u{${part.codePointAt(0)?.toString(16)}}`) : part));
}

/** A call's input: field by field if all are text, and otherwise as it was written, since parsing rounds numbers. @param {string} json */
export function callInput(json) {
  try {
    const fields = json.trimStart().startsWith("{") ? Object.entries(JSON.parse(json)) : [];
    if (fields.length && fields.every(([, value]) => typeof value === "string")) {
      return h("dl.call", fields.map(([name, value]) => [h("dt", visible(name)), h("dd", h("pre", visible(value)))]));
    }
  } catch {
    // Models do write broken JSON.
  }
  return h("pre", visible(json));
}

/** @param {Api<"Approval">} approval @param {() => unknown} decided @param {boolean} [withTask] */
export function approvalCard(approval, decided, withTask) {
  /** @param {{decision: string, always?: boolean, reason?: string}} body */
  async function decide(body) {
    await api.post("/api/build/approvals/{id}/decision", { id: approval.id }, body);
    toast(body.decision === "APPROVED" ? "Approved. The run goes on." : "Rejected. The agent is told.");
    dispatchEvent(new Event("decided"));
    await decided();
  }
  const reject = () =>
    ask({ title: "Reject this call?", action: "Reject", danger: true }, textarea("reason", "What should the agent be told?", "", { hint: "Optional." }), (body) =>
      decide({ decision: "REJECTED", reason: body.reason }),
    );
  const origin = approval.task_id ? `/runs/${approval.run_id}` : `/sessions/${approval.session_id}`;
  return h(
    "section.card.approval",
    { "data-testid": "approval-card", "aria-label": "A call that needs approval" },
    h(
      "header",
      icon("AWAITING_APPROVAL"),
      h("h2", withTask ? link(origin, approval.task_name) : "The agent", " wants to use ", h("code", approval.tool)),
      h("span.muted", "Expires ", ago(approval.expires_at)),
    ),
    callInput(approval.input_json),
    h(
      "div.actions",
      button("Approve", () => decide({ decision: "APPROVED" }), { class: "primary", "data-testid": "approve" }),
      approval.can_always && button("Always approve", () => decide({ decision: "APPROVED", always: true })),
      button("Reject", reject, { "data-testid": "reject" }),
    ),
    approval.can_always &&
      h("p.hint", "“Always” covers every call to ", h("code", approval.target), approval.task_id ? " by this task" : " in your sessions", ", until you revoke it."),
  );
}
