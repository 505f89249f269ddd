import { api } from "../lib/api.js";
import { ago, count } from "../lib/format.js";
import { readExactly } from "../lib/json.js";
import { useLoad } from "../lib/load.js";
import { h, useRef, useState } from "../lib/preact.js";
import { inTeam } from "../lib/teams.js";
import { decisions } from "./approval.js";
import { button, plainButton } from "./button.js";
import { callGist, visible } from "./call.js";
import { icon } from "./icons.js";
import { link } from "./parts.js";
import { empty, reason, toast, whenLoaded } from "./states.js";

const pageSize = 20;

/** @param {Api<"Notification">} entry */
function destination({ notif_type, additional_data: { task_id, run_id, session_id } }) {
  if (notif_type === "scheduled_task_audit_finding") return task_id ? `/audit?task_id=${task_id}` : "/audit";
  // One such entry may be about several tasks.
  if (notif_type === "scheduled_task_not_run") return "/overview";
  if (session_id && !task_id) return `/sessions/${session_id}`;
  if (run_id) return `/runs/${run_id}`;
  if (notif_type === "delivery_failed") return "/settings/channels";
  return task_id ? `/tasks/${task_id}` : "/overview";
}

/** What an entry says under its title. That of an approval is a tool's name and its input, which may be cut short. @param {Api<"Notification">} entry */
function description({ additional_data, description }) {
  const [, tool, input] = (additional_data.approval_id && /^(\S+) (.*)$/s.exec(description)) || [];
  if (!tool) return description;
  return [h("code", tool), " ", readExactly(input) && visible(callGist(tool, input))];
}

/** @param {number} [n] @param {string} [testId] */
export const badge = (n = 0, testId) => h("span.badge", { hidden: !n, "data-testid": testId }, n > 99 ? "99+" : n);

/** The bell and its panel, which shows the newest entry of each task, or all of one task's. @param {{path: string}} props */
export function Bell({ path }) {
  const start = { group: "", cursors: [""] };
  const [{ group, cursors }, setView] = useState(start);
  const panel = useRef(/** @type {HTMLElement | null} */ (null));
  const cursor = cursors.at(-1);
  const list = useLoad(() => api.get("/api/notifications", { grouped: !group, group, cursor, limit: pageSize }), [group, cursor, path, decisions.use()], 5000);
  const unread = list.data?.undismissed_count ?? 0;
  /** @param {string} only */
  const dismissAll = (only) => api.post("/api/notifications/dismiss-all", {}, { group: only }).then(list.reload);
  /** The button that was pressed goes away, so the panel takes the focus. @param {typeof start} view */
  function show(view) {
    setView(view);
    panel.current?.focus();
    panel.current?.scrollTo(0, 0);
  }

  /** @param {Api<"Notification">} entry */
  function row(entry) {
    const unseen = !entry.dismissed || entry.group_undismissed_count > 0;
    const open = () => {
      panel.current?.hidePopover();
      if (!entry.dismissed) api.post("/api/notifications/{id}/dismiss", { id: entry.id }).then(list.reload, (error) => toast(reason(error), "bad"));
    };
    const more = `All ${count(entry.group_count, "notification")}${entry.group_undismissed_count ? `, ${entry.group_undismissed_count} unread` : ""}`;
    return h(
      "div.entry",
      { key: entry.id, class: unseen ? "unread" : "" },
      link(
        inTeam(destination(entry), entry.additional_data.team_id),
        { onClick: open },
        h("strong", entry.title),
        h("span.muted.clamp.verbatim", description(entry)),
        h("small.muted", entry.additional_data.team_name && `${entry.additional_data.team_name} · `, ago(entry.created_at), !entry.dismissed && h("span.unseen", ", unread")),
      ),
      entry.group_count > 1 && plainButton(more, () => show({ group: entry.group, cursors: [""] }), { class: "link" }),
    );
  }

  return h(
    "div",
    h("button.quiet.square.bell-button", { popovertarget: "bell", "aria-label": `Notifications, ${unread} unread`, "data-testid": "bell" }, icon("bell"), badge(unread, "bell-count")),
    h(
      "section.bell-panel",
      { ref: panel, id: "bell", popover: "auto", tabIndex: -1, "aria-label": "Notifications", onToggle: (event) => event.newState === "closed" && setView(start) },
      h(
        "div.bell-head",
        group ? plainButton([icon("back"), "All tasks"], () => show(start), { class: "quiet small" }) : h("h2", "Notifications"),
        unread > 0 && button(group ? "Mark these as read" : "Mark all as read", () => dismissAll(group), { class: "quiet small" }),
      ),
      whenLoaded(list, ({ notifications, next_cursor }) => [
        notifications.length ? notifications.map(row) : empty("All quiet", "Failures and requests for approval ring here."),
        h(
          "div.actions.end.bell-foot",
          cursors.length > 1 && plainButton("Newer", () => show({ group, cursors: cursors.slice(0, -1) }), { class: "small" }),
          next_cursor && plainButton("Older", () => show({ group, cursors: [...cursors, next_cursor] }), { class: "small" }),
        ),
      ]),
    ),
  );
}
