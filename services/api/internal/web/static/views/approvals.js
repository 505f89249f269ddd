import { api } from "../lib/api.js";
import { h, keyed } from "../lib/dom.js";
import { ago, count } from "../lib/format.js";
import { poll } from "../lib/poll.js";
import { approvalCard } from "../ui/approval.js";
import { confirmed } from "../ui/dialog.js";
import { button, heading, link, subheading } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { table } from "../ui/table.js";

/** @type {View} */
export default async function approvals({ signal }) {
  const cards = h("div.stack");
  const none = h("div.card", empty("Nothing is waiting for you", "When an agent needs your leave for a call, its run stops here until you decide."));
  const more = h("p.hint", "These are the newest 100. Older ones appear as you decide.");
  const show = keyed(cards, (/** @type {Api<"Approval">} */ approval) => approvalCard(approval, () => Promise.all([refresh(), grants.reload()]), true));

  async function refresh() {
    const { items: waiting, next_cursor } = await api.get("/api/build/approvals", { limit: 100 });
    more.hidden = !next_cursor;
    // The newest go last, so that no card moves under a finger.
    show(waiting.reverse());
    none.hidden = waiting.length > 0;
  }

  await refresh();
  poll(signal, 3000, refresh);
  /** @param {Api<"Grant">} grant @returns {Promise<void>} */
  const revoke = ({ id, target }) => confirmed("Revoke", target, "The next such call will ask again.", () => api.delete("/api/build/grants/{id}", { id })).then(grants.reload);
  const grants = table((cursor) => api.get("/api/build/grants", { cursor }), {
    columns: [
      ["For", (grant) => (grant.task_id ? link(`/tasks/${grant.task_id}`, { class: "name" }, grant.task_name) : "Your sessions"), "lead"],
      ["Covers", (grant) => h("code", grant.target)],
      ["Used", (grant) => [count(grant.use_count, "time"), grant.last_used_at && [", last ", ago(grant.last_used_at)]], "muted"],
      ["Actions", (grant) => button("Revoke", () => revoke(grant), { class: "small" }), "controls"],
    ],
    empty: () => empty("None yet"),
  });
  return h("div.narrow", heading("Approvals"), h("div.stack", more, cards, none), subheading("Standing approvals", "What you chose to approve always."), grants.node);
}
