import { address } from "../../lib/api.js";

/**
 * Follows a session's events, and hands them on in batches, so that a long transcript is laid out only a few times.
 * @param {string} id
 * @param {AbortSignal} signal
 * @param {(messages: Api<"Message">[], session?: Api<"Session">) => void} deliver It gets the session when a turn's status changes.
 * @returns {() => void} Follows again, once a new turn has started.
 */
export function followSession(id, signal, deliver) {
  /** @type {EventSource | undefined} */
  let source;
  /** @type {Api<"Message">[]} */
  let batch = [];
  let after = 0;

  /** @param {Api<"Session">} [session] */
  function flush(session) {
    if (!signal.aborted) deliver(batch, session);
    batch = [];
  }

  function connect() {
    source?.close();
    // A browser has six connections to a server, and tabs in the background must not hold them all.
    if (signal.aborted || document.hidden) return;
    const own = (source = new EventSource(address("/api/build/sessions/{id}/scheduled-run-events", { id, after })));
    own.addEventListener("message", (event) => {
      const message = JSON.parse(event.data);
      after = message.seq;
      if (batch.push(message) === 1) setTimeout(flush, 60);
    });
    own.addEventListener("status", (event) => flush(JSON.parse(event.data)));
    own.addEventListener("end", () => own.close());
    own.addEventListener("open", () => document.body.classList.remove("stale"));
    own.addEventListener("error", () => {
      own.close();
      document.body.classList.add("stale");
      setTimeout(connect, 3000);
    });
  }

  document.addEventListener("visibilitychange", connect, { signal });
  signal.addEventListener("abort", connect);
  connect();
  return connect;
}
