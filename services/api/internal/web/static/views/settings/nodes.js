import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ago, count } from "../../lib/format.js";
import { kinds } from "../../lib/words.js";
import { chip } from "../../ui/parts.js";
import { section } from "./section.js";

/** @param {Visit} visit */
export function nodes({ signal }) {
  return section(() => api.get("/api/admin/nodes"), {
    title: "Nodes",
    lead: "The executors that are alive now.",
    none: "No executor is running, so runs wait in the queue",
    liveUntil: signal,
    columns: [
      ["Node", (node) => h("span.mono", node.id), "lead"],
      ["Status", (node) => (node.draining ? chip("warn", "Draining") : chip("good", node.primary ? "Primary" : "Ready")), "tight bare"],
      ["Busy", (node) => `${node.active_runs} of ${count(node.slots, "slot")}`, "tight"],
      ["Runs", (node) => [...node.kinds.map((kind) => `${kinds[kind]}s`), count(node.handlers.length, "handler")].join(", "), "muted"],
      ["Joined", (node) => ago(node.joined_at), "tight muted"],
    ],
  });
}
