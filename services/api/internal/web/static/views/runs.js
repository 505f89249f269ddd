import { api } from "../lib/api.js";
import { kinds, statuses } from "../lib/words.js";
import { filterBar } from "../ui/filters.js";
import { heading } from "../ui/parts.js";
import { runTable } from "../ui/runs.js";
import { empty } from "../ui/states.js";

/** @type {View} */
export default async function runs(visit) {
  /** @type {[string, string, Record<string, string>][]} */
  const dropdowns = [
    ["kind", "Kind", { "": "Any kind", ...kinds }],
    ["status", "Status", { "": "Any status", ...statuses }],
  ];
  const filters = filterBar(visit, { search: "Search runs", dropdowns }, () => list.restart());
  const list = runTable((cursor) => api.get("/api/build/runs", { ...filters.params(), cursor }), {
    signal: visit.signal,
    withTask: true,
    empty: () => (filters.narrowed() ? empty("No run matches", "Try other words, or fewer filters.") : empty("No runs yet", "Every slot of every task gets a row here.")),
  });
  return [heading("Runs"), filters.node, list.node];
}
