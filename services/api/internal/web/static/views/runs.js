import { api } from "../lib/api.js";
import { useList } from "../lib/list.js";
import { h } from "../lib/preact.js";
import { kinds, statuses } from "../lib/words.js";
import { dateJump, endOfDay, filter, filterBar, maintenanceSwitch, Search, sinceFilter, startOfDay, useFilters } from "../ui/filters.js";
import { heading } from "../ui/parts.js";
import { runTable } from "../ui/runs.js";
import { empty } from "../ui/states.js";

/** @param {Visit} visit */
export default function Runs({ me }) {
  const { values, narrowed, exclude_built_in } = useFilters("q", "kind", "status", "since", "date");
  const { since, date, ...rest } = values;
  const list = useList((cursor) => api.get("/api/build/runs", { ...rest, exclude_built_in, since: startOfDay(since), cursor: cursor || endOfDay(date) }), {
    filters: [values, exclude_built_in],
    every: 2000,
    inAddress: true,
  });
  return [
    heading("Runs"),
    filterBar(h(Search, { label: "Search runs" }), filter("kind", "Kind", { "": "Any kind", ...kinds }), filter("status", "Status", { "": "Any status", ...statuses }), sinceFilter(), dateJump(), maintenanceSwitch(me)),
    runTable(list, { withTask: true, empty: narrowed ? empty("No run matches", "Try other words, or fewer filters.") : empty("No runs yet", "Every slot of every task gets a row here.") }),
  ];
}
