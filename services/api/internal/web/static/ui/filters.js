import { h } from "../lib/dom.js";
import { debounced } from "../lib/poll.js";
import { remember } from "../lib/router.js";
import { dropdown } from "./fields.js";

/**
 * The bar above a list: a search box, dropdowns, and for operators a switch for Belfry's own upkeep.
 * @param {Visit} visit
 * @param {{search?: string, dropdowns: [name: string, label: string, choices: Record<string, string>][], kept?: Params}} controls `kept` stays in the address.
 * @param {() => unknown} changed
 */
export function filterBar({ query, me, signal }, { search, dropdowns, kept }, changed) {
  const apply = () => {
    if (signal.aborted) return;
    remember({ ...kept, ...chosen(), upkeep: upkeep.checked });
    changed();
  };
  const inputs = [
    ...(search ? [h("input", { type: "search", name: "q", placeholder: search, "aria-label": search, value: query.get("q"), oninput: debounced(apply) })] : []),
    ...dropdowns.map(([name, label, choices]) => dropdown(choices, query.get(name), { name, "aria-label": label, onchange: apply })),
  ];
  const upkeep = h("input", { type: "checkbox", role: "switch", checked: query.has("upkeep"), onchange: apply });
  const chosen = () => Object.fromEntries(inputs.map((input) => [input.name, input.value]));
  return {
    node: h("div.filters", { role: "search" }, inputs, me.operator && h("label.switch.muted", upkeep, "Belfry's upkeep")),
    /** @returns {Params} */
    params: () => ({ ...chosen(), exclude_built_in: !upkeep.checked }),
    narrowed: () => inputs.some((input) => input.value),
  };
}
