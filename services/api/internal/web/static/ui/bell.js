import { api } from "../lib/api.js";
import { fill, h, keyed } from "../lib/dom.js";
import { ago } from "../lib/format.js";
import { poll } from "../lib/poll.js";
import { icon } from "./icons.js";
import { button, link } from "./parts.js";
import { empty, failure, loading, reason, toast } from "./states.js";

/** @param {Api<"Notification">} entry */
function destination({ notif_type, additional_data: { task_id, run_id, session_id } }) {
  if (notif_type === "scheduled_task_audit_finding") return task_id ? `/audit?task_id=${task_id}` : "/audit";
  if (run_id) return `/runs/${run_id}`;
  return session_id ? `/sessions/${session_id}` : `/tasks/${task_id ?? ""}`;
}

/** @param {HTMLElement} badge @param {number} n */
function setBadge(badge, n) {
  badge.hidden = n === 0;
  badge.textContent = n > 99 ? "99+" : String(n);
}

/** The bell and its panel. @param {HTMLElement} waiting The badge for approvals, which it also keeps up to date. */
export function bell(waiting) {
  const unread = h("span.badge", { hidden: true, "data-testid": "bell-count" });
  const toggle = h("button.quiet.square.bell-button", { popovertarget: "bell", "aria-label": "Notifications", "data-testid": "bell" }, icon("bell"), unread);
  const list = h("div");
  const state = h("div", loading());
  const readAll = button("Mark all as read", () => api.post("/api/notifications/dismiss-all").then(refresh), { class: "quiet small" });
  const panel = h("section.bell-panel", { id: "bell", popover: "auto", "aria-label": "Notifications" }, h("header", h("h2", "Notifications"), readAll), list, state);

  const show = keyed(list, (/** @type {Api<"Notification">} */ entry) => {
    const open = () => {
      panel.hidePopover();
      if (!entry.dismissed) api.post("/api/notifications/{id}/dismiss", { id: entry.id }).then(refresh, (error) => toast(reason(error), "bad"));
    };
    return link(
      destination(entry),
      { class: entry.dismissed ? "entry" : "entry unread", onclick: open },
      h("strong", entry.title),
      h("span.muted.clamp", entry.description),
      h("small.muted", ago(entry.created_at), !entry.dismissed && h("span.unseen", ", unread")),
    );
  });

  async function refresh() {
    try {
      const { notifications, undismissed_count } = await api.get("/api/notifications");
      show(notifications);
      setBadge(unread, undismissed_count);
      toggle.ariaLabel = `Notifications, ${undismissed_count} unread`;
      readAll.hidden = !undismissed_count;
      fill(state, !notifications.length && empty("All quiet", "Failures and requests for approval ring here."));
    } catch (error) {
      fill(state, failure(error, refresh));
    }
  }

  async function refreshAll() {
    const [approvals] = await Promise.all([api.get("/api/build/approvals", { limit: 100 }), refresh()]);
    setBadge(waiting, approvals.items.length);
  }

  // The poll reports a failure that lasts.
  for (const event of ["visit", "decided"]) addEventListener(event, () => refreshAll().catch(() => {}));
  poll(new AbortController().signal, 5000, refreshAll);
  return h("div", toggle, panel);
}
