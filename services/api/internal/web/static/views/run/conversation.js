import { api, everything } from "../../lib/api.js";
import { useLoad } from "../../lib/load.js";
import { markdown } from "../../lib/markdown.js";
import { h, useLayoutEffect, useMemo } from "../../lib/preact.js";
import { may } from "../../lib/teams.js";
import { explain, unfinished } from "../../lib/words.js";
import { ApprovalCard, useApprovals } from "../../ui/approval.js";
import { button } from "../../ui/button.js";
import { runStatus } from "../../ui/parts.js";
import { notice, whenLoaded } from "../../ui/states.js";
import { Composer } from "./composer.js";
import { Files } from "./files.js";
import { useSession } from "./stream.js";
import { reportOf, Transcript } from "./transcript.js";

/** @typedef {import("./stream.js").Entry} Entry */

/** A finished run's whole result. Runs from before results were stored have it only in their transcript. @param {Api<"Run">} run @param {Entry[]} entries */
function resultOf(run, entries) {
  if (run.result?.text || run.status !== "SUCCEEDED") return run.result?.text ?? "";
  const followUp = entries.findIndex(({ role, type }, i) => i > 0 && role === "user" && type === "text");
  const said = entries.slice(0, followUp < 0 ? undefined : followUp).map((entry) => reportOf(entry) ?? (entry.role === "assistant" && entry.content));
  return said.findLast(Boolean) || run.summary || "";
}

/**
 * A session as it goes on. For a run, its result and files come first. Each part loads by itself, so that a failure of one hides no other.
 * @param {{id: string, run?: Api<"Run">}} props
 */
export function Conversation({ id, run }) {
  const { session, entries } = useSession(id);
  const { turn_status: status = "", turn_run_id: turn = "" } = session.data ?? {};
  const waits = status === "AWAITING_APPROVAL";
  const approvals = useApprovals({ session_id: id }, [turn, status], waits ? 3000 : undefined);
  const files = useLoad(() => api.get("/api/build/sessions/{session_id}/files", { session_id: id }), [turn, status]);
  const refusals = entries.filter(({ result }) => result?.is_error).length;
  const past = useLoad(async () => (refusals ? everything("/api/build/approvals", { session_id: id, status: "ALL" }) : []), [refusals]);
  const ownTurn = turn !== run?.id;
  const failed = useLoad(async () => (status === "FAILED" && ownTurn ? api.get("/api/build/runs/{id}", { id: turn }) : null), [turn, status]).data;

  const result = run ? resultOf(run, entries) : "";
  const drawnResult = useMemo(() => result && h("section.card.padded.stack.close", { "data-testid": "run-result" }, h("h2", "Result"), markdown(result)), [result]);
  // The page of a run that has ended lists its outputs apart.
  const others = (files.data?.items ?? []).filter(({ path }) => !(run?.finished_at && path.startsWith("outputs/")));
  const drawnFiles = files.error && !files.data ? notice("warn", "The files could not be loaded. Still trying.") : h(Files, { route: `/api/build/sessions/${id}/files`, noun: "file", files: others });
  // The card that was just decided stays above the next one.
  const cards = unfinished(status) ? (approvals.data ?? []).slice(-2) : [];
  useLayoutEffect(() => document.querySelector(".approval:not(.settled)")?.scrollIntoView({ block: "nearest" }), [cards.at(-1)?.id]);
  const stop = () => api.post("/api/build/runs/{id}/cancel", { id: turn }).then(session.reload);

  return h(
    "div.stack",
    drawnResult,
    run && !unfinished(run.status) && drawnFiles,
    run && h("h2", "Transcript"),
    h(Transcript, { entries, shown: result, rejections: past.data?.filter((approval) => approval.status === "REJECTED") ?? [] }),
    whenLoaded(session, () => ownTurn && unfinished(status) && h("div.actions.muted", runStatus(status), may("responder") && button("Stop", stop, { class: "small" }))),
    status === "FAILED" && failed && notice("bad", explain(failed)),
    waits && !approvals.data && whenLoaded(approvals, () => null),
    cards.map((approval) => h(ApprovalCard, { key: approval.id, approval, decided: approvals.decided })),
    (!run || unfinished(run.status)) && drawnFiles,
    may("editor") && h(Composer, {
      session: id,
      label: "Message",
      placeholder: "Send a follow-up message",
      waiting: unfinished(status),
      send: (message) => api.post("/api/build/sessions/{session_id}/send-message", { session_id: id }, message).then(() => id),
      sent: session.reload,
    }),
  );
}
