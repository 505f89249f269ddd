import { api } from "../lib/api.js";
import { ago, count } from "../lib/format.js";
import { useList } from "../lib/list.js";
import { useLoad } from "../lib/load.js";
import { h } from "../lib/preact.js";
import { inTeam, may, teamID } from "../lib/teams.js";
import { ApprovalCard, countApprovals, decisions, useApprovals } from "../ui/approval.js";
import { button } from "../ui/button.js";
import { visible } from "../ui/call.js";
import { confirmed } from "../ui/dialog.js";
import { heading, link, subheading, taskLink } from "../ui/parts.js";
import { empty, whenLoaded } from "../ui/states.js";
import { pagedTable } from "../ui/table.js";

export default function Approvals() {
  const approvals = useApprovals({}, [], 3000);
  const elsewhere = useLoad(countApprovals, [], 5000).data?.filter(({ id, waiting }) => waiting && id !== teamID()) ?? [];
  const grants = useList((cursor) => api.get("/api/build/grants", { cursor }), { filters: decisions.use() });
  /** @param {Api<"Grant">} grant */
  const revoke = ({ id, target }) => confirmed("Revoke", target, "The next such call will ask again.", () => api.delete("/api/build/grants/{id}", { id })).then(grants.reload);
  return h(
    "div.narrow",
    heading("Approvals"),
    h("h2.unseen", "Calls"),
    whenLoaded(approvals, (items) =>
      items.length
        ? h("div.stack", items.map((approval) => h(ApprovalCard, { key: approval.id, approval, decided: approvals.decided, withTask: true })))
        : h("div.card", empty(elsewhere.length ? "Nothing is waiting here" : "Nothing is waiting for you", "When an agent needs your approval for a call, its run stops here until you decide.")),
    ),
    elsewhere.length > 0 && subheading("Waiting elsewhere"),
    elsewhere.map(({ id, name, waiting }) => h("p", link(inTeam("/approvals", id), { "data-testid": "approvals-elsewhere" }, `${count(waiting, "call")} waiting for ${name}`))),
    subheading("Standing approvals", "What you chose to approve always."),
    pagedTable(grants, {
      columns: [
        ["For", grantee, "lead"],
        ["Covers", ({ target, pattern, subject }) => [h("code", target), (pattern || subject) && h("small.mono.clamp", visible(pattern || subject))], "wide bare"],
        ["Used", (grant) => [count(grant.use_count, "time"), grant.last_used_at && [", last ", ago(grant.last_used_at)]], "muted"],
        ["Actions", (grant) => may("editor") && button("Revoke", () => revoke(grant), { class: "small" }), "controls"],
      ],
      empty: empty("None yet"),
    }),
  );
}

/** @param {Api<"Grant">} grant */
function grantee({ task_id, session_id, task_name }) {
  if (task_id) return taskLink(task_id, task_name);
  return session_id ? link(`/sessions/${session_id}`, { class: "name" }, task_name) : "Your sessions";
}
