import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { notice, reason } from "./states.js";

/** @type {WeakMap<Element, () => unknown>} */
const readers = new WeakMap();
let serial = 0;

/**
 * Labels a control, and gives it a place in what `read` returns.
 * @param {string} path The API's name for it, such as "retry.max_attempts".
 * @param {string} label
 * @param {HTMLElement} control
 * @param {() => unknown} value It may throw, to refuse what was typed.
 * @param {Child} [hint]
 */
export function field(path, label, control, value, hint) {
  const id = `field-${++serial}`;
  const single = control.matches("input, select, textarea");
  Object.assign(control, { id }).setAttribute("aria-describedby", `${id}-notes`);
  const element = h(
    single ? "div.field" : "fieldset.field",
    { "data-path": path },
    single ? h("label", { for: id }, label) : h("legend", label),
    control,
    h("div.notes", { id: `${id}-notes` }, hint && h("p.hint", hint)),
  );
  readers.set(element, value);
  return element;
}

/** The fields that are in use. @param {Element} root */
const fieldsOf = (root) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll("[data-path]")].filter((element) => !element.closest("[hidden]")));

/** Gathers the fields that are not hidden into a request's body. What is empty is null. @param {Element} root */
export function read(root) {
  /** @type {Record<string, any>} */
  const body = {};
  const nested = new Set();
  for (const element of fieldsOf(root)) {
    const { path = "" } = element.dataset;
    const [outer, inner] = path.split(".");
    try {
      const value = readers.get(element)?.() ?? null;
      body[outer] = inner ? { ...body[outer], [inner]: value } : value;
    } catch (error) {
      throw new Error(`${path}: ${reason(error)}`);
    }
    if (inner) nested.add(outer);
  }
  for (const outer of nested) if (Object.values(body[outer]).every((value) => value === null)) body[outer] = null;
  return body;
}

/** The fields of a body that differ from an earlier reading. @param {Record<string, any>} before @param {Record<string, any>} after */
export function changes(before, after) {
  return Object.fromEntries(Object.entries(after).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name])));
}

/** @param {Element} root */
export function clearErrors(root) {
  for (const old of root.querySelectorAll(".error")) old.remove();
  for (const control of root.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

/** Puts a refusal beside the field that it names, and returns that field, if there is one. @param {Element} root @param {unknown} error */
export function markError(root, error) {
  // A refusal of a cron expression names the part of it that is at fault.
  const message = error instanceof Error ? error.message.replace(/^(second|minute|hour|day of month|month|day of week): /, "cron: $&") : "";
  const [, named = "", why = ""] = /^([\w.[\]:/-]+): (.*)$/s.exec(message) ?? [];
  /** @param {string} inner @param {string} outer */
  const within = (inner, outer) => `${inner.replace("[", ".")}.`.startsWith(`${outer}.`);
  const fields = fieldsOf(root);
  const place =
    fields.find(({ dataset }) => within(named, dataset.path ?? "")) ??
    fields.find(({ dataset }) => within(dataset.path ?? "", named) || dataset.path?.endsWith(`.${named}`));
  if (!place) return null;
  const subject = /^(is|must|needs|has|does|cannot) /.test(why) ? "This " : "";
  place.querySelector(".notes")?.prepend(h("p.error", { role: "alert" }, sentence(subject + why)));
  const controls = /** @type {HTMLInputElement[]} */ ([...place.querySelectorAll("input, select, textarea")]);
  const culprit = controls.length === 1 ? controls[0] : controls.find(({ name }) => name && message.split(/[^\w-]+/).includes(name));
  culprit?.setAttribute("aria-invalid", "true");
  return place;
}

/**
 * A form that shows what its submission throws.
 * @param {(body: Record<string, any>, submitter: HTMLElement | null) => Promise<unknown>} submit
 * @param {...Child} content The last is the row of buttons.
 */
export function form(submit, ...content) {
  const element = h("form.stack", { novalidate: true }, content);
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    clearErrors(element);
    try {
      await submit(read(element), event.submitter);
    } catch (error) {
      const place = markError(element, error) ?? element.insertBefore(h("div.error", { role: "alert" }, notice("bad", reason(error))), element.lastChild);
      place.closest("details")?.setAttribute("open", "");
      place.scrollIntoView({ block: "center" });
      /** @type {HTMLElement | null} */ (place.querySelector("[aria-invalid]"))?.focus({ preventScroll: true });
    }
    element.ariaBusy = null;
  });
  return element;
}
