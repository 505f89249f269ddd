import { api } from "../../lib/api.js";
import { fill, h, keyed } from "../../lib/dom.js";
import { bytes } from "../../lib/format.js";
import { explain, unfinished } from "../../lib/words.js";
import { approvalCard } from "../../ui/approval.js";
import { icon } from "../../ui/icons.js";
import { button, runStatus } from "../../ui/parts.js";
import { loading, notice, reason, toast } from "../../ui/states.js";
import { composer } from "./composer.js";
import { followSession } from "./stream.js";
import { transcript } from "./transcript.js";

/**
 * A session as it goes on: its transcript, waiting approvals, files and message box.
 * @param {string} id
 * @param {AbortSignal} signal
 * @param {string} [shownRun] A run whose state the page already shows.
 */
export function conversation(id, signal, shownRun) {
  const log = transcript();
  const [turn, cards, files] = [h("div", loading()), h("div.stack"), h("div.files")];
  const showCards = keyed(cards, (/** @type {Api<"Approval">} */ approval) => approvalCard(approval, () => follow()));
  const box = composer("Message", "Send a follow-up message", async (content) => {
    await api.post("/api/build/sessions/{session_id}/send-message", { session_id: id }, { content });
    follow();
  });
  let latest = 0;

  /** @param {Api<"Session">} session */
  async function showTurn({ turn_status: status, turn_run_id: runId }) {
    const call = ++latest;
    box.submit.disabled = unfinished(status);
    const [waiting, saved, failed] = await Promise.all([
      status === "AWAITING_APPROVAL" ? api.get("/api/build/approvals", { session_id: id }) : null,
      api.get("/api/build/sessions/{session_id}/files", { session_id: id }),
      status === "FAILED" && runId !== shownRun ? api.get("/api/build/runs/{id}", { id: runId }) : null,
    ]);
    if (call !== latest) return;
    const stop = runId !== shownRun && button("Stop", () => api.post("/api/build/runs/{id}/cancel", { id: runId }), { class: "small" });
    fill(turn, unfinished(status) && (stop || !waiting) && h("div.actions.muted", runStatus(status), stop), failed && notice("bad", explain(failed)));
    showCards(waiting?.items ?? []);
    fill(files, saved.items.map((file) => download(id, file)));
    cards.firstElementChild?.scrollIntoView({ block: "nearest" });
  }

  const follow = followSession(id, signal, (messages, session) => {
    const atEnd = scrollY > 0 && innerHeight + scrollY > document.documentElement.scrollHeight - 80;
    log.append(messages);
    if (atEnd) scrollTo(0, document.documentElement.scrollHeight);
    if (session) showTurn(session).catch((error) => toast(reason(error), "bad"));
  });
  return h("div.stack", log.node, turn, cards, files, box.node);
}

/** @param {string} session @param {Api<"File">} file */
function download(session, { path, size }) {
  const href = `/api/build/sessions/${session}/files/${path.split("/").map(encodeURIComponent).join("/")}`;
  return h("a.button", { href, download: true }, icon("download"), h("span", path), h("span.muted", bytes(size)));
}
