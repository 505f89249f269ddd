import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { bytes } from "../../lib/format.js";
import { poll } from "../../lib/poll.js";

/** A command's or handler's output, as it is written. @param {string} id @param {AbortSignal} signal */
export async function output(id, signal) {
  const node = h("pre.output", { role: "log", tabindex: 0, "aria-label": "Output", "data-testid": "run-output", "data-empty": "No output yet." });
  let cursor = "";

  /** Reads all that is new, and tells whether more may come. */
  async function read() {
    for (;;) {
      const page = await api.get("/api/build/runs/{id}/logs", { id, cursor, limit: 100 });
      const atEnd = node.scrollTop + node.clientHeight > node.scrollHeight - 40;
      for (const chunk of page.items) {
        const skipped = Number(chunk.skipped_bytes);
        if (skipped) node.append(h("span.gap", `${bytes(skipped)} left out`));
        node.append(h("span", { class: chunk.stream }, chunk.text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "")));
      }
      if (atEnd) node.scrollTop = node.scrollHeight;
      cursor = page.next_cursor;
      if (!cursor) node.dataset.empty = "It wrote nothing.";
      if (!cursor || !page.items.length || signal.aborted) return Boolean(cursor);
    }
  }

  if (await read()) poll(signal, 700, read);
  return node;
}
