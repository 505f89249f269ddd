import { everything } from "../../lib/api.js";
import { useLoad } from "../../lib/load.js";
import { h } from "../../lib/preact.js";
import { conditions } from "../../lib/words.js";
import { byId, dropdown, input, refuse, rowsControl, withRemoved } from "../../ui/fields.js";
import { field } from "../../ui/form.js";
import { fold } from "../../ui/parts.js";

/** @typedef {Record<string, any>} Row */

/** The value of one of a row's keys, and a function that sets it. @param {Row} row @param {(row: Row) => void} set @param {string} key @returns {[any, (value: any) => void]} */
const bind = (row, set, key) => [row[key] ?? "", (value) => set({ ...row, [key]: value })];

/** It loads the tasks only once there is a row to choose one in. @param {{own?: string, value: string, set: (id: string) => void}} props */
function TaskChoice({ own, value, set }) {
  const { data } = useLoad(() => everything("/api/build/scheduled-tasks", { exclude_built_in: "true" }), []);
  const choices = withRemoved({ "": "Choose", ...byId((data ?? []).filter(({ id }) => id !== own)) }, [value], () => (data ? "A deleted task" : "Loading…"));
  return dropdown(choices, value, set, { "data-input": "task_id" });
}

/** @param {Draft} draft */
export function chainFold(draft) {
  const after = rowsControl({
    noun: "task",
    blank: () => /** @type {Row} */ ({ on: "success" }),
    parse: (row) => (row.task_id ? row : refuse("needs a task in each row")),
    parts: (row, set) => [
      h("label", "Task", h(TaskChoice, { own: draft.saved.id, value: row.task_id ?? "", set: (task_id) => set({ ...row, task_id }) })),
      h("label", "When it", dropdown(conditions, ...bind(row, set, "on"), {})),
      h("label", "Folder in inputs/ for its result and outputs", input("text", ...bind(row, set, "name"), { class: "mono", placeholder: "Made from the task's name" })),
    ],
  });
  const params = rowsControl({
    noun: "param",
    blank: () => /** @type {Row} */ ({}),
    // Choices that nobody has typed in stay as they were saved, even with commas or spaces in them.
    parse: ({ typedChoices, ...row }) => ({ ...row, choices: typedChoices?.split(",").map((/** @type {string} */ choice) => choice.trim()).filter(Boolean) ?? row.choices ?? [] }),
    parts: (row, set) => [
      h("label", "Name", input("text", ...bind(row, set, "name"), { class: "mono", "data-input": "param-name" })),
      h("label", "Default", input("text", row.default ?? "", (typed) => set({ ...row, default: typed || null }), {})),
      h("label", "Description", input("text", ...bind(row, set, "description"), {})),
      h("label", "Choices, with commas between them", input("text", row.typedChoices ?? String(row.choices ?? ""), (typedChoices) => set({ ...row, typedChoices }), {})),
      h("label", "A value is", dropdown({ "": "optional", true: "required" }, String(row.required || ""), (typed) => set({ ...row, required: typed === "true" }), {})),
    ],
  });
  const earlier = draft.saved.after?.length;
  return fold(
    "Chain and params",
    earlier ? `Runs after ${earlier === 1 ? "another task" : `${earlier} other tasks`}` : "Run after other tasks, or with values",
    field("after", "Run after", after, { hint: "It waits for all of them. For a task that runs only then, choose the schedule Manual." }),
    field("params", "Params", params, { hint: "Run now asks for these. A command sees BELFRY_PARAM_NAME, and an agent gets them as data." }),
  );
}
