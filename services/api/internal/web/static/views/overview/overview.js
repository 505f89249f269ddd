import { ago, count, money, sentence } from "../../lib/format.js";
import { useLoad } from "../../lib/load.js";
import { h } from "../../lib/preact.js";
import { inTeam, may, myTeams } from "../../lib/teams.js";
import { explain, pauses, skips } from "../../lib/words.js";
import { icon } from "../../ui/icons.js";
import { chip, heading, link, subheading } from "../../ui/parts.js";
import { empty, whenLoaded } from "../../ui/states.js";
import { table } from "../../ui/table.js";
import { gather } from "./gather.js";
import { timeline } from "./timeline.js";

export default function Overview() {
  const loaded = useLoad(gather, [], 10_000);
  return [
    heading("Overview", myTeams.get().length > 0 && "Your own tasks, and those of all your teams.", may("editor") && link("/tasks/new", { class: "button" }, icon("plus"), "New task")),
    whenLoaded(loaded, (overview) => [
      h(
        "div.overview",
        h("section", { "data-testid": "needs-you" }, subheading("Needs you"), feed(needs(overview), empty("Nothing needs you", "No approval waits, no task is failing, and nothing was skipped or undelivered in three days."))),
        h("section", { "data-testid": "latest-results" }, subheading("Latest results"), feed(overview.latest_results.map(result), empty("No run has succeeded yet"))),
      ),
      h("section", subheading("The past day and the coming one"), overview.timeline.length ? timeline(overview) : h("div.card", empty("Nothing ran, and nothing is due"))),
      overview.spend.length > 0 && h("section", { "data-testid": "spend" }, subheading("Spend by task", `${money(overview.spend.reduce((sum, row) => sum + row.month_usd, 0))} in 30 days`), spend(overview.spend)),
    ]),
  ];
}

/** @typedef {{mark: string, path: string, title: Child, detail: Child, at?: string, team?: Api<"Team">}} Item */

/** @param {Item[]} items @param {Child} none */
function feed(items, none) {
  /** @param {Item} item */
  const row = ({ mark, path, title, detail, at, team }) =>
    h("li", { key: mark + path + detail + team?.id }, link(inTeam(path, team?.id), {}, icon(mark), h("div", h("div", title, team && [" ", chip("plain", team.name)]), h("div.muted.clamp", detail)), at && h("small.muted", ago(at))));
  return items.length ? h("ul.card.feed", items.map(row)) : h("div.card", none);
}

/** @param {import("./gather.js").Gathered} overview @returns {Item[]} */
function needs({ approvals, failing, not_run, undelivered }) {
  return [
    ...approvals.map((approval) => ({
      mark: "AWAITING_APPROVAL",
      path: approval.task_id ? `/runs/${approval.run_id}` : `/sessions/${approval.session_id}`,
      title: [h("strong", approval.task_name), " needs your approval"],
      detail: `It wants to use ${approval.tool}.`,
      at: approval.created_at,
      team: approval.team,
    })),
    ...failing.map(({ task_id, task_name, failure_streak, pause_reason, last_failure: run, team }) => ({
      mark: "FAILED",
      path: run ? `/runs/${run.id}` : `/tasks/${task_id}`,
      title: [h("strong", task_name), failure_streak > 1 ? ` has failed ${failure_streak} times in a row` : failure_streak ? " failed" : " is paused"],
      detail: [pauses[pause_reason], run && explain(run)].filter(Boolean).join(" "),
      at: run?.finished_at,
      team,
    })),
    ...not_run.map(({ task_id, task_name, slot_count, skip_reason, last_at, team }) => ({
      mark: "SKIPPED",
      path: `/tasks/${task_id}?status=SKIPPED`,
      title: [h("strong", task_name), ` did not run for ${count(slot_count, "slot")}`],
      detail: skips[skip_reason] ?? skip_reason,
      at: last_at,
      team,
    })),
    ...undelivered.map((channel) => ({
      mark: "bell",
      path: "/settings/channels",
      title: [`${count(channel.count, "message")} did not reach `, h("strong", channel.channel_name)],
      detail: sentence(channel.last_error),
      at: channel.last_at,
      team: channel.team,
    })),
  ];
}

/** @param {import("./gather.js").Gathered["latest_results"][0]} run @returns {Item} */
const result = (run) => ({ mark: "SUCCEEDED", path: `/runs/${run.id}`, title: h("strong", run.task_name), detail: explain(run), at: run.finished_at, team: run.team });

/** @param {import("./gather.js").Gathered["spend"]} rows The largest first. */
function spend(rows) {
  return table(rows, [
    ["Task", ({ task_id, task_name, team }) => [link(inTeam(task_id ? `/tasks/${task_id}` : "/sessions", team?.id), { class: "name" }, task_name), team && h("small.muted", team.name)], "lead task"],
    ["Share", (row) => h("div.bar", { style: { width: `${(100 * row.month_usd) / rows[0].month_usd}%` } }), "wide bare"],
    ["7 days", (row) => money(row.week_usd), "tight"],
    ["30 days", (row) => money(row.month_usd), "tight"],
  ]);
}
