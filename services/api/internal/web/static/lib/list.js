import { useLoad } from "./load.js";
import { useLayoutEffect, useMemo, useState } from "./preact.js";
import { navigate, place, withQuery } from "./router.js";

/**
 * @template T
 * @typedef {Loaded<Listed<T>> & {page: number, turn: (step: 1 | -1) => void, keep: (item: T) => void, forget: (item: T) => void}} List
 */

/** What stays the same while an item changes. @param {any} item @returns {string | undefined} */
export const identity = (item) => item.id ?? (item.task_id ? undefined : item.name);

/**
 * Loads a list, a page at a time.
 * @template T
 * @param {(cursor: string) => Promise<Listed<T>>} load
 * @param {object} [options]
 * @param {unknown} [options.filters] What else `load` depends on.
 * @param {number} [options.every] Milliseconds between refreshes.
 * @param {boolean} [options.inAddress] Keeps the page in the address. Only a page's main list can.
 * @returns {List<T>}
 */
export function useList(load, { filters, every, inAddress } = {}) {
  const { query } = place.use();
  const [own, setOwn] = useState(/** @type {string[]} */ ([]));
  /** The cursors that led to this page. */
  const trail = inAddress ? (query.get("pages")?.split(",") ?? []) : own;
  const inputs = [JSON.stringify(filters), trail.join()];
  /** Items that were acted on, with their places. They stay even if they no longer pass the filters. */
  const kept = useMemo(() => /** @type {Map<unknown, {item: T, index: number}>} */ (new Map()), inputs);
  const loaded = useLoad(
    async () => {
      const page = await load(trail.at(-1) ?? "");
      const items = [...page.items];
      for (const [id, { item, index }] of [...kept].sort(([, a], [, b]) => a.index - b.index)) {
        if (!items.some((other) => identity(other) === id)) items.splice(index, 0, item);
      }
      return { ...page, items };
    },
    inputs,
    every,
  );

  /** @param {1 | -1} step */
  function turn(step) {
    const next = loaded.data?.next_cursor ?? "";
    if (step === 1 && (!next || next === trail.at(-1))) return;
    const cursors = step === 1 ? [...trail, next] : trail.slice(0, -1);
    if (inAddress) navigate(withQuery({ pages: cursors.join() }));
    else setOwn(cursors);
  }

  // The last item of a page may have been deleted.
  useLayoutEffect(() => void (!inAddress && trail.length && loaded.data?.items.length === 0 && turn(-1)), [loaded.data]);
  return {
    ...loaded,
    page: trail.length + 1,
    turn,
    keep: (item) => kept.set(identity(item), { item, index: loaded.data?.items.findIndex((other) => identity(other) === identity(item)) ?? 0 }),
    forget: (item) => kept.delete(identity(item)),
  };
}

/** Pages through a list that is already here. @template T @param {T[]} items @param {number} size */
export function inPages(items, size) {
  return async (/** @type {string} */ cursor) => {
    const end = Number(cursor) + size;
    return { items: items.slice(end - size, end), next_cursor: end < items.length ? String(end) : "" };
  };
}
