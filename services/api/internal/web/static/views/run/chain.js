import { api } from "../../lib/api.js";
import { useLoad } from "../../lib/load.js";
import { h } from "../../lib/preact.js";
import { may } from "../../lib/teams.js";
import { conditions } from "../../lib/words.js";
import { button } from "../../ui/button.js";
import { link, runStatus, subheading } from "../../ui/parts.js";

/** @typedef {Api<"ChainStep">} Step */

const box = { width: 160, height: 56, across: 198, down: 72 };

/** Puts each step in the column after the last that it follows. @param {Step[]} steps In an order in which each comes after those. */
function layOut(steps) {
  /** @type {Map<string, {column: number, x: number, y: number}>} */
  const places = new Map();
  /** @type {number[]} */
  const filled = [];
  for (const { task_id, after } of steps) {
    const column = Math.max(0, ...Object.keys(after).map((id) => (places.get(id)?.column ?? 0) + 1));
    places.set(task_id, { column, x: column * box.across, y: (filled[column] ?? 0) * box.down });
    filled[column] = (filled[column] ?? 0) + 1;
  }
  return { places, width: (filled.length - 1) * box.across + box.width, height: (Math.max(...filled) - 1) * box.down + box.height };
}

/** @param {Step[]} steps @param {string} task The one whose run is on show. */
function graph(steps, task) {
  const { places, width, height } = layOut(steps);
  const at = (/** @type {string} */ id) => places.get(id) ?? { x: 0, y: 0 };
  const names = Object.fromEntries(steps.map((step) => [step.task_id, step.task_name]));

  /** @param {Step} step */
  const edges = (step) =>
    Object.entries(step.after).map(([earlier, condition]) => {
      const [x1, y1, x2, y2] = [at(earlier).x + box.width, at(earlier).y + box.height / 2, at(step.task_id).x, at(step.task_id).y + box.height / 2];
      return h("path", { class: condition, d: `M${x1},${y1} C${x1 + 24},${y1} ${x2 - 24},${y2} ${x2},${y2}` });
    });

  /** @param {Step} step */
  function node({ task_id, task_name, after, run }) {
    const when = Object.entries(after).map(([earlier, condition]) => `${names[earlier]} ${conditions[condition]}`);
    const attributes = { title: when.length ? `${task_name} runs when ${when.join(", and ")}` : task_name, "aria-current": task_id === task || undefined };
    const style = { left: `${at(task_id).x}px`, top: `${at(task_id).y}px`, width: `${box.width}px`, height: `${box.height}px` };
    return h("li", { key: task_id, style }, link(run ? `/runs/${run.id}` : `/tasks/${task_id}`, attributes, h("strong", task_name), run ? runStatus(run.status) : h("span.muted", "Waiting")));
  }
  return h("div.chain", h("svg", { width, height, "aria-hidden": true }, steps.map(edges)), h("ol", steps.map(node)));
}

/** The chain that a run is part of, if it has other steps. @param {{run: Api<"Run">, changed: () => Promise<unknown>}} props */
export function Chain({ run, changed }) {
  const params = { run_id: run.id };
  const { data, reload } = useLoad(() => api.get("/api/build/runs/{run_id}/chain", params), [run.status], (chain) => (chain.finished ? 15_000 : 1000));
  if (!data || data.steps.length < 2) return null;
  const refresh = () => Promise.all([reload(), changed()]);
  const failed = data.steps.filter((step) => ["FAILED", "CANCELLED"].includes(step.run?.status));
  const canRerun = failed.length > 0 && failed.every((step) => step.run?.kind !== "monitor");
  return h(
    "section",
    { "data-testid": "chain" },
    subheading(
      "Chain",
      "",
      !data.finished && may("responder") && button("Cancel the chain", () => api.post("/api/build/runs/{run_id}/chain/cancel", params).then(refresh), { key: "cancel", "data-testid": "cancel-chain" }),
      data.finished && canRerun && may("responder") && button("Run again from the failed step", () => api.post("/api/build/runs/{run_id}/chain/rerun", params).then(refresh), { key: "rerun", "data-testid": "rerun-chain" }),
    ),
    h("div.card.padded", graph(data.steps, run.task_id)),
  );
}
