import { icon } from "../../ui/icons.js";
import { button, subheading } from "../../ui/parts.js";
import { empty } from "../../ui/states.js";
import { table } from "../../ui/table.js";

/** @typedef {[label: string, run: () => Promise<unknown>]} Action The list is read again after it. */

/**
 * A settings page: a list, a button that adds to it, and buttons on its rows.
 * @template T
 * @param {(cursor: string) => Promise<{items: T[], next_cursor?: string}>} load
 * @param {object} page
 * @param {string} page.title
 * @param {string} page.lead
 * @param {string} page.none
 * @param {import("../../ui/table.js").Column<T>[]} page.columns
 * @param {Action} [page.add]
 * @param {(item: T) => (Action | false)[]} [page.actions]
 * @param {AbortSignal} [page.liveUntil]
 */
export function section(load, { title, lead, none, columns, add, actions, liveUntil }) {
  /** @param {T} item @returns {Child} */
  const buttons = (item) => actions?.(item).map((action) => action && button(action[0], () => action[1]().then(list.reload), { class: "small" }));
  const list = table(load, {
    columns: actions ? [...columns, ["Actions", buttons, "controls"]] : columns,
    empty: () => empty(none),
    live: liveUntil && { signal: liveUntil, interval: 4000 },
  });
  return [subheading(title, lead, add && button([icon("plus"), add[0]], () => add[1]().then(list.restart), { class: "primary", "data-testid": "add" })), list.node];
}
