import { api } from "../../lib/api.js";
import { count, date, duration, money } from "../../lib/format.js";
import { useLoad } from "../../lib/load.js";
import { h, useLayoutEffect } from "../../lib/preact.js";
import { redirect } from "../../lib/router.js";
import { may } from "../../lib/teams.js";
import { explain, kinds, runSeconds, trigger, unfinished } from "../../lib/words.js";
import { button } from "../../ui/button.js";
import { backLink, facts, fold, heading, link, runStatus, work } from "../../ui/parts.js";
import { notice, whenLoaded } from "../../ui/states.js";
import { Chain } from "./chain.js";
import { Conversation } from "./conversation.js";
import { Files } from "./files.js";
import { Output } from "./output.js";

/** @param {{id: string}} props */
export default function RunPage({ id }) {
  // A message about a run can still fail after the run has ended.
  const loaded = useLoad(() => api.get("/api/build/runs/{id}", { id }), [], (run) => (unfinished(run.status) ? 1000 : 15_000));
  // A turn of a conversation has no task, and is shown in its session.
  const session = loaded.data?.trigger_source === "MESSAGE" && loaded.data.session_id;
  useLayoutEffect(() => void (session && redirect(`/sessions/${session}`)), [session]);
  if (session) return null;
  return whenLoaded(loaded, (run) =>
    h(
      "div.narrow.stack",
      banner(run, loaded.reload),
      h(Chain, { run, changed: loaded.reload }),
      run.dry_run && !unfinished(run.status) && withheld(run),
      run.started_at && run.finished_at && h(Outputs, { id }),
      run.kind === "prompt" ? run.session_id && h(Conversation, { id: run.session_id, run }) : (run.started_at || run.ping_by) && !run.dry_run && h(Output, { id }),
      !run.session_id && run.status !== "SKIPPED" && h(Definition, { run }),
    ),
  );
}

/** @param {Api<"Run">} run @param {() => Promise<unknown>} changed */
function banner(run, changed) {
  const { usage, result } = run;
  const seconds = runSeconds(run);
  const cancel = () => api.post("/api/build/runs/{id}/cancel", { id: run.id }).then(changed);
  // The rest of a command's error is the end of its output, which is just below.
  const why = !["SUCCEEDED", "AWAITING_APPROVAL"].includes(run.status) && (run.kind === "shell" ? explain(run).split("\n")[0] : explain(run));
  return h(
    "div",
    { "data-testid": "run-banner" },
    backLink(`/tasks/${run.task_id}`, "Back to the task"),
    heading(
      run.task_name,
      [run.started_at ? "This task started this run on " : "Queued on ", date(run.started_at ?? run.queued_at, { seconds: true })],
      unfinished(run.status) && may("responder") && button("Cancel run", cancel, { disabled: run.cancel_requested, "data-testid": "cancel-run" }),
    ),
    h(
      "div.stack",
      h(
        "div.card.padded",
        facts([
          ["Status", runStatus(run.status)],
          ["Started by", trigger(run)],
          ["Slot", run.scheduled_for && date(run.scheduled_for, { seconds: true })],
          ["Took", seconds !== null && duration(seconds)],
          ["Exit code", result?.exit_code],
          ["Node", run.kind !== "prompt" && run.node_id],
          ["Model", usage?.model && `${usage.model}, ${count(usage.model_calls, "call")}`],
          ["Tokens", usage?.input_tokens > 0 && `${usage.input_tokens.toLocaleString()} in, ${usage.output_tokens.toLocaleString()} out`],
          ["Cost", usage?.cost_usd != null && money(usage.cost_usd)],
          ["Hosts reached", run.hosts_reached.length > 0 && run.hosts_reached.join(", ")],
          ["Hosts refused", run.hosts_refused.length > 0 && run.hosts_refused.join(", ")],
          ["Params", Object.keys(run.params).length > 0 && Object.entries(run.params).map(([name, value]) => h("div.verbatim", h("code", name), ` ${value}`))],
          ["Retry of", run.retry_of_run_id && link(`/runs/${run.retry_of_run_id}`, {}, "The attempt before")],
          ["Retried", run.retry_run_id && link(`/runs/${run.retry_run_id}`, { "data-testid": "run-retry" }, "The next attempt")],
        ]),
      ),
      why && notice(run.status === "FAILED" ? "bad" : "info", h("span.verbatim", why)),
      run.failed_deliveries.map(({ channel_name, last_error }) => notice("warn", "Its message did not reach ", link("/settings/channels", {}, channel_name), `: ${last_error}`)),
      result?.output != null && facts([[run.kind === "prompt" ? "Output" : "Returned", h("pre", JSON.stringify(result.output, null, 2))]]),
    ),
  );
}

/** What a dry run would have done. @param {Api<"Run">} run */
function withheld({ result }) {
  const calls = result?.withheld_calls ?? [];
  return h(
    "section.card.padded.stack",
    { "data-testid": "withheld" },
    h("h2", calls.length ? `This dry run withheld ${count(calls.length, "call")}` : "This dry run had nothing to withhold"),
    calls.map(({ target, input }) => facts([[target, h("pre.work", { tabIndex: 0 }, input)]])),
    h("p.muted", "Nothing was sent, and what the task remembers and has seen is as it was."),
  );
}

/** @param {{id: string}} props */
function Outputs({ id }) {
  const loaded = useLoad(() => api.get("/api/build/runs/{run_id}/outputs", { run_id: id }), []);
  return h(Files, { route: `/api/build/runs/${id}/outputs`, noun: "output", files: loaded.data?.items ?? [] });
}

/** What the task said when the run was queued. A prompt that has started is in its transcript. @param {{run: Api<"Run">}} props */
function Definition({ run }) {
  const loaded = useLoad(() => api.get("/api/build/scheduled-tasks/{id}/revisions/{revision}", { id: run.task_id, revision: run.task_revision }), []);
  /** @param {Record<string, string> | undefined} map @param {string} sign */
  const variables = (map = {}, sign) => Object.keys(map).length > 0 && h("pre", Object.entries(map).map(([name, value]) => `${name}${sign}${value}\n`));
  return whenLoaded(loaded, (task) => {
    /** @type {[string, Child][]} */
    const more = [
      ["Working folder", task.shell?.work_dir],
      ["Environment", variables(task.shell?.env, "=")],
      ["Variables filled from secrets", variables(task.shell?.secrets, " from ")],
      ["Standard input", task.shell?.stdin && h("pre.work", { tabIndex: 0 }, task.shell.stdin)],
    ];
    return h(
      "div.card.padded.stack",
      { "data-testid": "run-definition" },
      facts([[`${kinds[task.kind]}, as it was for this run`, work(task)]]),
      more.some(([, value]) => value) && fold("Folder, environment and input", "", more.map((entry) => entry[1] && facts([entry]))),
    );
  });
}
