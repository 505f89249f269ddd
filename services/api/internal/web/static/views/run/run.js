import { api } from "../../lib/api.js";
import { fill, h, keyed } from "../../lib/dom.js";
import { count, date, duration, money } from "../../lib/format.js";
import { poll } from "../../lib/poll.js";
import { explain, runSeconds, trigger, unfinished } from "../../lib/words.js";
import { backLink, button, facts, heading, runStatus } from "../../ui/parts.js";
import { notice } from "../../ui/states.js";
import { conversation } from "./conversation.js";
import { output } from "./output.js";

/** @type {View} */
export default async function runPage({ id, signal }) {
  const [top, body] = [h("div"), h("div")];
  const show = keyed(top, (/** @type {Api<"Run">} */ run) => banner(run, refresh));
  let opened = false;

  async function refresh() {
    const run = await api.get("/api/build/runs/{id}", { id });
    show([run]);
    if (!opened && (run.kind === "prompt" ? run.session_id : run.started_at)) {
      fill(body, run.kind === "prompt" ? conversation(run.session_id, signal, id) : await output(id, signal));
      opened = true;
    }
    return unfinished(run.status);
  }

  if (await refresh()) poll(signal, 1000, refresh);
  return h("div.narrow.stack", top, body);
}

/** @param {Api<"Run">} run @param {() => Promise<unknown>} changed */
function banner(run, changed) {
  const { usage, result } = run;
  const seconds = runSeconds(run);
  const cancel = () => api.post("/api/build/runs/{id}/cancel", { id: run.id }).then(changed);
  const why = run.status !== "SUCCEEDED" && run.status !== "AWAITING_APPROVAL" && explain(run);
  return h(
    "div",
    { "data-testid": "run-banner" },
    run.task_id ? backLink(`/tasks/${run.task_id}`, "Back to the task") : backLink("/sessions", "Sessions"),
    heading(
      run.task_name || "Session",
      run.started_at ? [run.task_id ? "This task started this run on " : "Started on ", date(run.started_at, "seconds")] : ["Queued on ", date(run.queued_at, "seconds")],
      unfinished(run.status) && button("Cancel run", cancel, { disabled: run.cancel_requested, "data-testid": "cancel-run" }),
    ),
    h(
      "div.stack",
      h(
        "section.card.padded",
        facts([
          ["Status", runStatus(run.status)],
          ["Started by", trigger(run)],
          ["Slot", run.scheduled_for && date(run.scheduled_for, "seconds")],
          ["Took", seconds !== null && duration(seconds)],
          ["Exit code", result?.exit_code],
          ["Node", run.kind !== "prompt" && run.node_id],
          ["Model", usage?.model && `${usage.model}, ${count(usage.model_calls, "call")}`],
          ["Tokens", usage?.input_tokens > 0 && `${usage.input_tokens.toLocaleString()} in, ${usage.output_tokens.toLocaleString()} out`],
          ["Cost", usage?.cost_usd != null && money(usage.cost_usd)],
        ]),
      ),
      why && notice(run.status === "FAILED" ? "bad" : "info", h("span.verbatim", why)),
      result?.output != null && facts([["Returned", h("pre", JSON.stringify(result.output, null, 2))]]),
    ),
  );
}
