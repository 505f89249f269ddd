import { invalid } from "../../lib/api.js";
import { useList } from "../../lib/list.js";
import { h } from "../../lib/preact.js";
import { may } from "../../lib/teams.js";
import { button } from "../../ui/button.js";
import { select } from "../../ui/fields.js";
import { icon } from "../../ui/icons.js";
import { chip, subheading } from "../../ui/parts.js";
import { empty } from "../../ui/states.js";
import { pagedTable } from "../../ui/table.js";

/** @typedef {[label: string, run: () => Promise<unknown>, onlyReads?: boolean]} Action The list is read again after it. */

/**
 * A settings page: a list, a button that adds to it, and buttons on its rows.
 * @template T
 * @typedef {object} ListPage
 * @property {string} title
 * @property {Child} lead
 * @property {string} none What an empty list says.
 * @property {(cursor: string) => Promise<Listed<T>>} load
 * @property {Column<T>[]} columns
 * @property {Action | false} [add]
 * @property {(item: T) => (Action | false)[]} [actions]
 * @property {boolean} [owned] Its things may be a team's, which only an editor changes.
 * @property {boolean} [live] It changes by itself, and is refreshed.
 */

/** @template T @param {ListPage<T>} page */
export const listPage = (page) => h(List, { key: page.title, page });

/** @param {{page: ListPage<any>}} props */
function List({ page: { title, lead, none, load, columns, add, actions, owned, live } }) {
  const list = useList(load, { every: live ? 4000 : undefined });
  const changes = !owned || may("editor");
  /** @param {unknown} item */
  const buttons = (item) => actions?.(item).map((action) => action && (changes || action[2]) && button(action[0], () => action[1]().then(list.reload), { class: "small" }));
  return [
    subheading(title, lead, add && changes && button([icon("plus"), add[0]], () => add[1]().then(list.reload), { class: "primary", "data-testid": "add" })),
    pagedTable(list, { columns: actions ? [...columns, ["Actions", buttons, "controls"]] : columns, empty: empty(none) }),
  ];
}

/** Checks the name of something new that a PUT would otherwise silently replace. @param {string} name @param {{name: string}[]} others */
export function checkNewName(name, others) {
  // A browser would take these for steps in the request's path.
  if (/^\.\.?$/.test(name)) throw invalid("name", "must start with a letter or digit");
  if (others.some((other) => other.name === name)) throw invalid("name", "is taken");
}

/** The switch of a user or a team. @param {string} label */
export const enabledField = (label) => select("enabled", label, { "": "Follow the tenant's default", true: "Run", false: "Are skipped" }, {}, (value) => (value ? value === "true" : null));

/** @param {boolean} on */
export const enabledChip = (on) => (on ? chip("good", "On") : chip("plain", "Off"));
