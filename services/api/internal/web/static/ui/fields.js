import { h } from "../lib/dom.js";
import { field } from "./form.js";
import { icon } from "./icons.js";
import { button, iconButton } from "./parts.js";

/** @typedef {Attributes & {hint?: string}} Options A hint, and the control's attributes. */
/** @typedef {Record<string, string>} Choices Labels by value. */

/** @param {string} path @param {string} label @param {string | null} [value] @param {Options} options */
export function text(path, label, value, { hint, ...attributes } = {}) {
  const input = h("input", { type: "text", autocomplete: "off", value, ...attributes });
  return field(path, label, input, () => input.value || null, hint);
}

/** @param {string} path @param {string} label @param {string | null} [value] @param {Options} options */
export function textarea(path, label, value, { hint, ...attributes } = {}) {
  const input = h("textarea", { rows: 3, ...attributes }, value);
  return field(path, label, input, () => input.value || null, hint);
}

/** One entry a line. @param {string} path @param {string} label @param {string[]} [value] @param {Options} options */
export function lines(path, label, value, { hint, ...attributes } = {}) {
  const input = h("textarea.mono", { rows: 2, spellcheck: "false", ...attributes }, value?.join("\n"));
  return field(path, label, input, () => (input.value.trim() ? input.value.split("\n").filter(Boolean) : null), hint);
}

/** @param {HTMLInputElement} input */
export function numberOf(input) {
  if (input.validity.badInput) throw new Error("This must be a number");
  return input.value === "" ? null : input.valueAsNumber;
}

/** @param {string} path @param {string} label @param {number | null} [value] @param {Options} options */
export function number(path, label, value, { hint, ...attributes } = {}) {
  const input = h("input", { type: "number", min: 0, value, ...attributes });
  return field(path, label, input, () => numberOf(input), hint);
}

/** An instant, typed in the viewer's zone. @param {string} path @param {string} label @param {string | null} [value] @param {string} [hint] */
export function instant(path, label, value, hint) {
  const local = value && new Date(Date.parse(value) - new Date(value).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  const input = h("input", { type: "datetime-local", value: local, max: "9999-12-31T23:59" });
  const typed = () => {
    if (input.validity.badInput) throw new Error("This needs a whole date and time");
    return input.value ? new Date(input.value).toISOString() : null;
  };
  return field(path, label, input, typed, hint);
}

/** A value that is not among the choices is added to them, so that saving keeps it. @param {Choices} choices @param {string | null} [value] @param {Attributes} attributes */
export function dropdown(choices, value, attributes = {}) {
  const all = Object.entries(value && !Object.hasOwn(choices, value) ? { ...choices, [value]: value } : choices);
  return h("select", attributes, all.map(([key, label]) => h("option", { value: key, selected: key === value }, label)));
}

/** @param {string} path @param {string} label @param {Choices} choices @param {string | null} [value] @param {Options} options */
export function select(path, label, choices, value, { hint, ...attributes } = {}) {
  const input = dropdown(choices, value, attributes);
  return field(path, label, input, () => input.value || null, hint);
}

/** Any number of choices. @param {string} path @param {string} label @param {Choices} choices @param {(string | number)[]} chosen @param {string} [hint] @param {(value: string) => unknown} parse */
export function several(path, label, choices, chosen = [], hint, parse = String) {
  const boxes = Object.keys(choices).map((value) => h("input", { type: "checkbox", value, checked: chosen.map(String).includes(value) }));
  const group = h("div.pills", boxes.map((box) => h("label", box, choices[box.value])));
  return field(path, label, group, () => (boxes.some((box) => box.checked) ? boxes.filter((box) => box.checked).map((box) => parse(box.value)) : null), hint);
}

/** A map, as rows. @param {string} path @param {string} label @param {Record<string, string>} [value] @param {{key: string, choices?: Choices, hint?: string}} options */
export function pairs(path, label, value = {}, { key, choices, hint } = { key: "Name" }) {
  const rows = h("div.pairs");
  const add = (name = "", content = "") => {
    const input = h("input.mono", { type: "text", value: name, placeholder: key, "aria-label": key });
    const named = { "aria-label": "Value" };
    const row = h("div", input, choices ? dropdown(choices, content, named) : h("textarea.mono", { rows: 1, placeholder: "Value" }, named, content));
    row.append(iconButton("close", "Remove this row", () => row.remove()));
    rows.append(row);
    return input;
  };
  for (const entry of Object.entries(value)) add(...entry);
  const typed = () => {
    const entries = [...rows.children].map((row) => /** @type {HTMLInputElement[]} */ ([...row.children]).slice(0, 2).map((input) => input.value));
    const filled = entries.filter(([name, content]) => name || (content && !choices));
    if (new Set(filled.map(([name]) => name)).size < filled.length) throw new Error("Two rows have the same name");
    return filled.length ? Object.fromEntries(filled) : null;
  };
  return field(path, label, h("div", rows, button([icon("plus"), "Add"], () => add().focus(), { class: "small" })), typed, hint);
}

/**
 * Tabs over panels of fields, of which only the chosen one counts. They are radio buttons, for the keyboard's sake.
 * @param {string} label
 * @param {[value: string, name: string, panel: HTMLElement][]} tabs
 * @param {string} value
 */
export function tabbed(label, tabs, value) {
  const radios = tabs.map(([key]) => h("input", { type: "radio", name: label, value: key, checked: key === value, oninput: () => show(key) }));
  /** @param {string} key */
  function show(key) {
    value = key;
    for (const [own, , panel] of tabs) panel.hidden = own !== key;
  }
  show(value);
  const bar = h("div.segments", { role: "radiogroup", "aria-label": label }, tabs.map(([, name], i) => h("label", radios[i], name)));
  return { node: h("div.stack", bar, tabs.map(([, , panel]) => panel)), value: () => value };
}

/** Names by ID, as choices. @param {{id: string, name: string}[]} items */
export const byId = (items) => Object.fromEntries(items.map(({ id, name }) => [id, name]));

/** Files for a multipart form. @param {string} path @param {string} label @param {Options} options */
export function files(path, label, { hint, ...attributes } = {}) {
  const input = h("input", { type: "file", ...attributes });
  const chosen = () => {
    if (!input.files?.length) throw new Error("Choose a file");
    return [...input.files];
  };
  return field(path, label, input, chosen, hint);
}
