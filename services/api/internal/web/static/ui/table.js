import { fill, h, keyed } from "../lib/dom.js";
import { poll } from "../lib/poll.js";
import { button } from "./parts.js";
import { failure, loading } from "./states.js";

/**
 * @template T
 * @typedef {[title: string, cell: (item: T) => Child, style?: string]} Column
 */

/**
 * A list in pages, with its loading, empty and error states. A click on a row follows the row's `a.primary-link`.
 * @template T
 * @param {(cursor: string) => Promise<{items: T[], next_cursor?: string}>} load
 * @param {object} options
 * @param {Column<T>[]} options.columns
 * @param {() => Child} options.empty
 * @param {(item: T) => Attributes} [options.row]
 * @param {{signal: AbortSignal, interval: number}} [options.live] Keeps it up to date.
 */
export function table(load, { columns, empty, row, live }) {
  const body = h("tbody");
  const head = h("tr", columns.map(([title, , style]) => h("th", { scope: "col", class: style }, h("span", title))));
  const grid = h("div.card.scroll", { hidden: true }, h("table.list", h("thead", head), body));
  const state = h("div", loading());
  const place = h("span.muted");
  const previous = button("Previous", () => turn(trail.slice(0, -1)), { class: "small" });
  const next = button("Next", () => turn([...trail, following]), { class: "small" });
  const pager = h("nav.actions.end.pager", { "aria-label": "Pages", hidden: true }, place, previous, next);
  const show = keyed(body, (/** @type {T} */ item) =>
    h("tr", { onclick: follow, ...row?.(item) }, columns.map(([title, cell, style]) => h("td", { "data-label": title, class: style }, cell(item)))),
  );
  /** The cursors that led to this page. */
  let trail = [""];
  let following = "";
  let latest = 0;

  /** @returns {Promise<void>} */
  async function refresh() {
    const call = ++latest;
    const page = await load(trail[trail.length - 1]);
    if (call !== latest) return;
    if (!page.items.length && trail.length > 1) return turn(trail.slice(0, -1));
    show(page.items);
    if (page.items.length) fill(state);
    else if (!state.querySelector(":scope > .card")) fill(state, h("div.card", empty()));
    following = page.next_cursor ?? "";
    grid.hidden = !page.items.length;
    pager.hidden = trail.length === 1 && !following;
    previous.disabled = trail.length === 1;
    next.disabled = !following;
    place.textContent = `Page ${trail.length}`;
  }

  /** @param {string[]} cursors */
  async function turn(cursors) {
    trail = cursors;
    state.querySelector(":scope > .card")?.replaceWith(loading());
    await refresh().catch((error) => {
      grid.hidden = pager.hidden = true;
      fill(state, failure(error, () => turn(cursors)));
    });
  }

  turn(trail);
  if (live) poll(live.signal, live.interval, refresh);
  return { node: h("div", grid, state, pager), reload: () => turn(trail), restart: () => turn([""]) };
}

/** @param {MouseEvent & {target: Element, currentTarget: Element}} event */
function follow({ target, currentTarget, ctrlKey, metaKey }) {
  const selection = getSelection();
  // Selecting a row's text ends in a click.
  const selecting = selection?.type === "Range" && selection.containsNode(currentTarget, true);
  if (selecting || target.closest("a, button, input, select, label")) return;
  const link = /** @type {HTMLAnchorElement | null} */ (currentTarget.querySelector("a.primary-link"));
  if (link && (ctrlKey || metaKey)) open(link.href, "_blank", "noopener");
  else link?.click();
}

/** Pages through a list that is already here. @template T @param {T[]} items @param {number} size */
export function inPages(items, size) {
  return async (/** @type {string} */ cursor) => {
    const end = Number(cursor) + size;
    return { items: items.slice(end - size, end), next_cursor: end < items.length ? String(end) : "" };
  };
}
