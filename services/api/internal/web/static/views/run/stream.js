import { address, api } from "../../lib/api.js";
import { reportFreshness, useLoad, visible } from "../../lib/load.js";
import { useLayoutEffect, useRef, useState } from "../../lib/preact.js";
import { teamID } from "../../lib/teams.js";
import { unfinished } from "../../lib/words.js";

/**
 * A piece of a transcript: a message, an assistant's text joined from its pieces, or a call with its result.
 * @typedef {Api<"Message"> & {result?: Api<"Message">}} Entry
 */

/** Returns the entries with more messages. Those that change are replaced, so the others need no redrawing. @param {Entry[]} before @param {Api<"Message">[]} messages */
function extend(before, messages) {
  const entries = [...before];
  for (const message of messages) {
    const last = entries.at(-1);
    const growing = last?.type === "text" && last.role === "assistant";
    const call = message.type === "tool_result" ? entries.findLastIndex(({ type, tool_call }) => type === "tool_call" && tool_call.id === message.tool_call.id) : -1;
    if (call >= 0) {
      entries[call] = { ...entries[call], result: message };
      // An error keeps its own place too, for a line that says if a person rejected the call.
      if (message.is_error) entries.push(message);
    } else if (growing && message.type === "text" && message.role === "assistant") entries[entries.length - 1] = { ...last, content: last.content + message.content };
    else if (growing && message.type === "retry") entries[entries.length - 1] = message;
    else entries.push(message);
  }
  return entries;
}

/**
 * Follows a session. The stream ends with each turn, so the session is also polled, for turns that start elsewhere.
 * @param {string} id
 */
export function useSession(id) {
  const session = useLoad(() => api.get("/api/build/sessions/{id}", { id }), [id], (now) => (unfinished(now.turn_status) ? 5000 : 2000));
  const [entries, setEntries] = useState(/** @type {Entry[]} */ ([]));
  const [attempt, setAttempt] = useState(0);
  const after = useRef(0);
  // A browser has six connections to a server, and tabs in the background must not hold them all.
  const wanted = visible.use() && Boolean(session.data);

  useLayoutEffect(() => {
    if (!wanted) return;
    const source = new EventSource(address("/api/build/sessions/{id}/scheduled-run-events", { id, after: after.current, team: teamID() }));
    /** Messages are drawn in batches, so that a long transcript is laid out only a few times. @type {Api<"Message">[]} */
    const batch = [];
    let retry = 0;
    function flush() {
      const messages = batch.splice(0);
      if (messages.length) setEntries((before) => extend(before, messages));
    }
    source.addEventListener("message", (event) => {
      const message = JSON.parse(event.data);
      after.current = message.seq;
      if (batch.push(message) === 1) setTimeout(flush, 60);
    });
    source.addEventListener("status", () => {
      flush();
      session.reload();
    });
    source.addEventListener("end", () => source.close());
    source.addEventListener("error", () => {
      source.close();
      reportFreshness(source, true);
      retry = setTimeout(() => setAttempt(attempt + 1), 2000);
    });
    return () => {
      source.close();
      flush();
      clearTimeout(retry);
      reportFreshness(source, false);
    };
  }, [id, wanted, attempt, session.data?.turn_run_id]);
  return { session, entries };
}
