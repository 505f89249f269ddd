import { identity } from "../lib/list.js";
import { h } from "../lib/preact.js";
import { plainButton } from "./button.js";
import { whenLoaded } from "./states.js";

/**
 * @template T
 * @typedef {[title: string, cell: (item: T) => Child, style?: string]} Column
 */

/** A table. A click on a row follows the row's `a.primary-link`. @template T @param {T[]} items @param {Column<T>[]} columns @param {(item: T) => Attributes<"tr">} [row] */
export function table(items, columns, row) {
  const cells = (/** @type {T} */ item) => columns.map(([title, cell, style]) => h("td", { "data-label": title, class: style }, cell(item)));
  return h(
    "div.card.scroll",
    h(
      "table.list",
      h("thead", h("tr", columns.map(([title, , style]) => h("th", { scope: "col", class: style }, h("span", title))))),
      h("tbody", items.map((item, i) => h("tr", { key: identity(item) ?? i, onClick: follow, ...row?.(item) }, cells(item)))),
    ),
  );
}

/**
 * A list in pages, with its loading, empty and error states.
 * @template T
 * @param {List<T>} list
 * @param {{columns: Column<T>[], empty: Child, row?: (item: T) => Attributes<"tr">}} options
 */
export function pagedTable(list, { columns, empty, row }) {
  return whenLoaded(list, ({ items, next_cursor }) =>
    h(
      "div",
      items.length ? table(items, columns, row) : h("div.card", list.page === 1 ? empty : h("p.state.muted", "This page is empty now.")),
      (list.page > 1 || next_cursor) &&
        h(
          "div.actions.end.pager",
          { role: "group", "aria-label": "Pages" },
          h("span.muted", `Page ${list.page}`),
          plainButton("Previous", () => list.turn(-1), { class: "small", disabled: list.page === 1 }),
          plainButton("Next", () => list.turn(1), { class: "small", disabled: !next_cursor }),
        ),
    ),
  );
}

/** @param {MouseEvent & {currentTarget: Element}} event */
function follow({ target, currentTarget, ctrlKey, metaKey }) {
  const selection = getSelection();
  // Selecting a row's text ends in a click.
  const selecting = selection?.type === "Range" && selection.containsNode(currentTarget, true);
  if (selecting || /** @type {Element} */ (target).closest("a, button, input, select, label") || !(/** @type {Element} */ (target).isConnected)) return;
  const link = /** @type {HTMLAnchorElement | null} */ (currentTarget.querySelector("a.primary-link"));
  if (link && (ctrlKey || metaKey)) open(link.href, "_blank", "noopener");
  else link?.click();
}
