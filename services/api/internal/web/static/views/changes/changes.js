import { api } from "../../lib/api.js";
import { useList } from "../../lib/list.js";
import { h } from "../../lib/preact.js";
import { dateJump, endOfDay, filter, filterBar, Search, useFilters } from "../../ui/filters.js";
import { heading } from "../../ui/parts.js";
import { empty } from "../../ui/states.js";
import { changeKinds, changeTable } from "./table.js";

export default function Changes() {
  const { values, narrowed } = useFilters("q", "action", "date");
  const list = useList((cursor) => api.get("/api/changes", { actor: values.q.trim(), action: values.action, cursor: cursor || endOfDay(values.date), limit: 25 }), {
    filters: values,
    every: 5000,
    inAddress: true,
  });
  return [
    heading("Changes", "Who changed what, and when."),
    filterBar(h(Search, { label: "Made by (a whole name)" }), filter("action", "Kind", { "": "Any kind", "task.deleted": "Deleted tasks", ...changeKinds }), dateJump()),
    changeTable(list, { withSubject: true, empty: narrowed ? empty("No change matches", "Try fewer filters.") : empty("No changes yet") }),
  ];
}
