import { api, everything, getFor, nullIf } from "../lib/api.js";
import { ago } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { h, useLayoutEffect, useRef } from "../lib/preact.js";
import { store } from "../lib/store.js";
import { may, myTeams } from "../lib/teams.js";
import { button } from "./button.js";
import { callInput, visible } from "./call.js";
import { ask } from "./dialog.js";
import { text, textarea } from "./fields.js";
import { icon } from "./icons.js";
import { link } from "./parts.js";

/** Counts the decisions made in this tab, for whatever they make out of date. */
export const decisions = store(0);

/** @type {Record<string, [icon: string, words: string]>} */
const outcomes = {
  APPROVED: ["SUCCEEDED", "Approved. The run goes on."],
  REJECTED: ["FAILED", "Rejected. The agent is told."],
  EXPIRED: ["CANCELLED", "Nobody answered in time."],
  CANCELLED: ["CANCELLED", "Its run was cancelled."],
};

/**
 * Loads the approvals that wait, oldest first. One that has been shown keeps its place once it no
 * longer waits, and new ones go last, so that no card ever moves under the pointer.
 * @param {Params} filter @param {unknown[]} inputs @param {number} [every]
 */
export function useApprovals(filter, inputs, every) {
  const shown = useRef(/** @type {Map<string, Api<"Approval">>} */ (new Map())).current;
  /** An answer that was on its way during a decision must not undo it. @param {Api<"Approval">} approval */
  const keep = (approval) => (shown.get(approval.id)?.status ?? "PENDING") === "PENDING" && shown.set(approval.id, approval);
  const loaded = useLoad(
    async () => {
      const waiting = await everything("/api/build/approvals", filter);
      const ended = [...shown.values()].filter(({ id, status }) => status === "PENDING" && !waiting.some((other) => other.id === id));
      const [apps, ...states] = await Promise.all([
        waiting.some(({ target }) => target.startsWith("app:")) && everything("/api/build/integrations", { kind: "app" }),
        ...ended.map(async (old) => (await api.get("/api/build/approvals/{id}", { id: old.id }).catch(nullIf(404))) ?? { ...old, status: "CANCELLED" }),
      ]);
      for (const { name, url } of apps || []) appURLs.set(name, url);
      for (const approval of [...states, ...waiting.reverse()]) keep(approval);
      return true;
    },
    inputs,
    every,
  );
  decisions.use();
  /** @param {Api<"Approval">} approval */
  function decided(approval) {
    keep(approval);
    decisions.set(decisions.get() + 1);
  }
  return { ...loaded, data: loaded.data ? [...shown.values()] : undefined, decided };
}

/** Counts the approvals that wait for the user, and for each of their teams. */
export function countApprovals() {
  return Promise.all(
    [{ id: "", name: "your own tasks" }, ...myTeams.get()].map(async ({ id, name }) => {
      // The user may just have been taken out of a team.
      const page = await getFor(id)("/api/build/approvals", { limit: 100 }).catch(nullIf(404));
      return { id, name, waiting: page?.items.length ?? 0 };
    }),
  );
}

/** Only admins are told these. @type {Map<string, string>} */
const appURLs = new Map();

/** @param {{approval: Api<"Approval">, decided: (approval: Api<"Approval">) => void, withTask?: boolean}} props */
export function ApprovalCard({ approval, decided, withTask }) {
  const { id, status, subject, target, tool } = approval;
  const waits = status === "PENDING";
  const result = useRef(/** @type {HTMLParagraphElement | null} */ (null));
  const [decidedHere, cameFirst] = [useRef(false), useRef(false)];
  // The focus must not pass to another card's button, on which the next key would act unseen.
  useLayoutEffect(() => void (decidedHere.current && result.current?.focus({ preventScroll: true })), [waits]);

  /** @param {{decision: string, always?: boolean, pattern?: string, reason?: string}} body */
  async function decide(body) {
    // Only the first decision counts, and it may have been this one, whose answer was lost.
    const own = await api.post("/api/build/approvals/{id}/decision", { id }, body).catch(nullIf(409));
    const answer = own ?? (await api.get("/api/build/approvals/{id}", { id }));
    [decidedHere.current, cameFirst.current] = [true, own !== null];
    decided(answer);
  }
  const reject = () =>
    ask({
      title: "Reject this call?",
      action: "Reject",
      danger: true,
      fields: () => textarea("reason", "What should the agent be told?", { hint: "Optional." }),
      submit: (draft) => decide({ decision: "REJECTED", ...draft.body() }),
    });
  const widen = () =>
    ask({
      title: "Always approve several paths",
      action: "Always approve",
      saved: { pattern: subject },
      fields: () => text("pattern", "Paths", { class: "mono", required: true, hint: "* stands for any text, as in /notes/*. It must cover this call's own path." }),
      submit: (draft) => decide({ decision: "APPROVED", always: true, ...draft.body() }),
    });

  const testId = (/** @type {string} */ name) => (waits ? name : undefined);
  const origin = approval.task_id ? `/runs/${approval.run_id}` : `/sessions/${approval.session_id}`;
  const hasPath = subject && /^(app:|git:|read_file$|write_file$)/.test(target);
  const [mark, words] = outcomes[status] ?? [];
  return h(
    "div.card.approval",
    { role: "group", class: waits ? "" : "settled", "data-testid": waits ? "approval-card" : "approval-settled", "aria-label": `A call of ${approval.task_name}` },
    h(
      "div.approval-head",
      icon(mark ?? "AWAITING_APPROVAL"),
      h(withTask ? "h3" : "h2", withTask ? link(origin, {}, approval.task_name) : "The agent", " wants to use ", h("code", tool)),
      h("span.muted.while-waiting", "Expires ", ago(approval.expires_at)),
    ),
    callInput(tool, approval.input_json, appURLs.get(target.split(":")[1])),
    h(
      "div.decision",
      may("responder")
        ? h(
            "div.actions.while-waiting",
            button("Approve", () => decide({ decision: "APPROVED" }), { class: "primary", "data-testid": testId("approve") }),
            approval.can_always && button("Always approve", () => decide({ decision: "APPROVED", always: true })),
            button("Reject", reject, { "data-testid": testId("reject") }),
          )
        : h("p.muted.while-waiting", "A responder or an editor of the team can decide this."),
      !waits && h("p.status", { ref: result, tabIndex: -1, role: "status" }, icon(mark), approval.grant_id ? "Approved, also from now on. The run goes on." : words, !cameFirst.current && approval.decided_by_name && ` Decided by ${approval.decided_by_name}.`),
    ),
    approval.can_always &&
      may("responder") &&
      h(
        "p.hint.while-waiting",
        "“Always” covers ",
        subject ? [h("code", target), " with ", h("code", visible(subject.slice(0, 200)), subject.length > 200 && "…")] : ["every call to ", h("code", target)],
        approval.task_id ? " by this task" : " in this session",
        ", until you revoke it. ",
        hasPath && button("Cover more paths", widen, { class: "link" }),
      ),
  );
}
