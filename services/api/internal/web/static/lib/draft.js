import { ApiError, invalid } from "./api.js";
import { useMemo, useState } from "./preact.js";

/** @typedef {Record<string, any>} Body */

/**
 * A field that is on show.
 * @typedef {object} Entry
 * @property {string} label
 * @property {() => unknown} value It throws an Error to refuse what was typed.
 * @property {() => unknown} saved What it was before.
 */

/** The value at a path such as "retry.max_attempts". @param {any} object @param {string} path */
export const at = (object, path) => path.split(".").reduce((value, name) => value?.[name], object);

/** @param {any} value */
export const isEmpty = (value) => value == null || value === "" || (typeof value === "object" && !(value instanceof Blob) && !Object.keys(value).length);

/** @param {unknown} a @param {unknown} b */
const same = (a, b) => (isEmpty(a) && isEmpty(b)) || JSON.stringify(a) === JSON.stringify(b);

/**
 * What a form has been told. A field is known by the API's path for it; a path under "ui." is the form's own, and is never sent.
 * What was typed stays when its field leaves the screen, but only the fields that are on show count.
 */
export class Draft {
  /** What the controls hold, where someone has touched them. @type {Map<string, any>} */
  typed = new Map();
  /** @type {Map<string, Entry>} */
  fields = new Map();
  /** The last refusal. @type {unknown} */
  error;

  /** @param {Body} saved What the form starts from. @param {() => void} redraw */
  constructor(saved, redraw) {
    this.saved = saved;
    this.redraw = redraw;
  }

  /** What a simple control holds now, for a form whose other fields depend on it. @param {string} path */
  get(path) {
    return this.typed.has(path) ? this.typed.get(path) : at(this.saved, path);
  }

  /** @param {string} slot @param {unknown} typed */
  set(slot, typed) {
    this.typed.set(slot, typed);
    if (slot.split("@")[0] === this.fieldOf(this.error)) this.error = undefined;
    this.redraw();
  }

  /** @param {unknown} error */
  refuse(error) {
    this.error = error;
    this.redraw();
  }

  /** The path of the field beside which an error belongs, if one is on show. @param {unknown} error */
  fieldOf(error) {
    if (!(error instanceof ApiError) || !error.field) return undefined;
    /** @param {string} inner @param {string} outer */
    const within = (inner, outer) => `${inner}.`.startsWith(`${outer}.`);
    const paths = [...this.fields.keys()];
    return paths.find((path) => within(error.field, path)) ?? paths.find((path) => within(path, error.field));
  }

  /** A field's value, which is null if it is empty. One that nobody touched is exactly as it was saved. @param {string} path */
  value(path) {
    try {
      const value = this.fields.get(path)?.value();
      return isEmpty(value) ? null : value;
    } catch (error) {
      throw invalid(path, /** @type {Error} */ (error).message);
    }
  }

  /** The fields as a request's body. An object all of whose fields are empty is null. @param {(path: string) => boolean} [wanted] */
  body(wanted = () => true) {
    /** @type {Body} */
    const body = {};
    const paths = [...this.fields.keys()].filter((path) => !path.startsWith("ui."));
    for (const path of paths.filter(wanted)) {
      const [outer, inner] = path.split(".");
      if (!inner) body[outer] = this.value(path);
      else if (paths.some((other) => other.startsWith(`${outer}.`) && this.value(other) !== null)) body[outer] = { ...body[outer], [inner]: this.value(path) };
      else body[outer] = null;
    }
    return body;
  }

  /** Only the leaves that differ from what was saved, for a PATCH. */
  changes() {
    return this.body((path) => this.changed(path));
  }

  /** @param {string} path */
  changed(path) {
    const field = this.fields.get(path);
    try {
      return Boolean(field) && !same(field?.value(), field?.saved());
    } catch {
      return true;
    }
  }

  /** Whether closing the form would lose anything. */
  dirty() {
    return [...this.typed].some(([slot, typed]) => {
      const [path] = slot.split("@");
      return this.fields.has(path) ? this.changed(path) : !isEmpty(typed) && typed !== at(this.saved, path);
    });
  }

  /** Starts from a newer saved state, and keeps the edits. @param {Body} saved @returns {string[]} The labels of the fields that both changed. */
  rebase(saved) {
    const clashes = [];
    for (const [path, { label }] of this.fields) {
      if (!this.changed(path)) this.typed.delete(path);
      else if (!same(at(this.saved, path), at(saved, path))) clashes.push(label);
    }
    this.saved = saved;
    this.redraw();
    return clashes;
  }
}

/** @param {Body} [saved] Only its first value counts. */
export function useDraft(saved = {}) {
  const [, redraw] = useState({});
  return useMemo(() => new Draft(saved, () => redraw({})), []);
}
