import { viewerZone } from "../lib/format.js";
import { h } from "../lib/preact.js";
import { plainButton } from "./button.js";
import { field } from "./form.js";
import { icon } from "./icons.js";

/** @typedef {FieldOptions & Attributes<"input">} InputOptions */
/** @typedef {FieldOptions & Attributes<"textarea">} AreaOptions */

const largestWhole = 2 ** 31 - 1;

/** Stands for what a browser does not give out: text in a number box, or half of a date. */
const unreadable = "\0";

/** A one-line control. @param {string} type @param {string} typed @param {(typed: string) => void} set @param {any} attributes */
export function input(type, typed, set, attributes) {
  /** @param {{currentTarget: HTMLInputElement}} event */
  const read = ({ currentTarget: { value, validity } }) => {
    const now = validity.badInput ? unreadable : value;
    if (now !== typed) set(now);
  };
  // Half of a date fires no input event.
  const onBlur = type.includes("date") || type === "time" ? read : undefined;
  return h("input", { type, autocomplete: "off", ...attributes, value: typed === unreadable ? undefined : typed, onInput: read, onBlur });
}

/** A text box that keeps CRLF line ends, which browsers turn into LF. @param {string} typed @param {(typed: string) => void} set @param {any} attributes With `exact`, pasted ones are kept too. */
export function area(typed, set, { exact, ...attributes }) {
  let crlf = typed.includes("\r\n");
  return h("textarea", {
    ...attributes,
    value: typed.replace(/\r\n?/g, "\n"),
    onPaste: (event) => (crlf ||= Boolean(exact && event.clipboardData?.getData("text").includes("\r\n"))),
    onInput: ({ currentTarget: { value } }) => set(crlf ? value.replaceAll("\n", "\r\n") : value),
  });
}

/** @type {Omit<Control<string>, "draw">} */
const asText = { show: (value) => String(value ?? ""), parse: (typed) => typed };

/** @param {string} path @param {string} label @param {InputOptions} options */
export function text(path, label, options = {}) {
  /** @param {string} typed */
  const parse = (typed) => (typed === unreadable ? refuse("is not complete") : typed);
  return field(path, label, { ...asText, parse, draw: (typed, set, attributes) => input(attributes.type ?? "text", typed, set, attributes) }, options);
}

/** @param {string} path @param {string} label @param {AreaOptions & {exact?: boolean}} options */
export function textarea(path, label, options = {}) {
  /** @type {Control<string>["draw"]} */
  const draw = (typed, set, attributes) => [
    area(typed, set, { rows: 3, ...attributes }),
    typed.includes("\r\n") && h("p.hint", "Its lines end in CRLF, and an edit ends all of them so. ", plainButton("Use LF", () => set(typed.replaceAll("\r\n", "\n")), { class: "link" })),
  ];
  return field(path, label, { ...asText, draw }, options);
}

/** A list, with one entry a line. By default, each is trimmed. @param {string} path @param {string} label @param {AreaOptions} options @param {(line: string) => unknown} parse */
export function lines(path, label, options = {}, parse = (line) => line.trim()) {
  /** @type {Control<string>} */
  const control = {
    show: (value) => value?.join("\n") ?? "",
    parse: (typed) => typed.split("\n").filter((line) => line.trim()).map(parse),
    draw: (typed, set, attributes) => area(typed, set, { rows: 2, class: "mono", spellcheck: false, ...attributes }),
  };
  return field(path, label, control, options);
}

/** @param {string} reason @returns {never} */
export function refuse(reason) {
  throw new Error(reason);
}

/** @param {string} typed @param {boolean} [whole] */
export function parseNumber(typed, whole) {
  const n = Number(typed);
  if (typed === "") return null;
  if (!Number.isFinite(n)) refuse("must be a number");
  if (whole && !Number.isInteger(n)) refuse("must be a whole number");
  return whole && Math.abs(n) > largestWhole ? refuse("is too large") : n;
}

/** A whole number, or with `step: "any"`, any number. @param {string} path @param {string} label @param {InputOptions} options */
export function number(path, label, options = {}) {
  return field(path, label, { ...asText, parse: (typed) => parseNumber(typed, options.step !== "any"), draw: (typed, set, attributes) => input("number", typed, set, { min: 0, ...attributes }) }, options);
}

/** An instant, typed in the viewer's zone. @param {string} path @param {string} label @param {InputOptions} options */
export function instant(path, label, options = {}) {
  /** @type {Control<string>} */
  const control = {
    show: (value) => (value ? new Date(Date.parse(value) - new Date(value).getTimezoneOffset() * 60_000).toISOString().slice(0, 16) : ""),
    parse: (typed) => (typed === unreadable ? refuse("needs a whole date and time") : typed && new Date(typed).toISOString()),
    draw: (typed, set, attributes) => input("datetime-local", typed, set, { max: "9999-12-31T23:59", ...attributes }),
  };
  return field(path, label, control, { ...options, hint: [`In your zone, ${viewerZone}. `, options.hint] });
}

/** A value that is not among the choices is added to them, so that saving keeps it. @param {Choices} choices @param {string} value @param {(value: string) => void} set @param {Attributes<"select">} attributes */
export function dropdown(choices, value, set, attributes) {
  const all = Object.entries(value && !Object.hasOwn(choices, value) ? { ...choices, [value]: value } : choices);
  return h("select", { ...attributes, value, onChange: (event) => set(event.currentTarget.value) }, all.map(([key, label]) => h("option", { value: key }, label)));
}

/** The first choice is the default. @param {string} path @param {string} label @param {Choices} choices @param {FieldOptions & Attributes<"select">} options @param {(value: string) => unknown} parse */
export function select(path, label, choices, options = {}, parse = String) {
  return field(path, label, { ...asText, parse, draw: (typed, set, attributes) => dropdown(choices, typed, set, attributes) }, { fallback: Object.keys(choices)[0], ...options });
}

/** @param {string} path @param {string} label @param {FieldOptions} options */
export function checkbox(path, label, options = {}) {
  /** @type {Control<boolean>["draw"]} */
  const draw = (checked, set, attributes) => h("input", { ...attributes, type: "checkbox", checked, onChange: (event) => set(event.currentTarget.checked) });
  return field(path, label, { show: Boolean, parse: Boolean, draw }, { fallback: false, ...options });
}

/** Any number of choices. @param {string} path @param {string} label @param {Choices} choices @param {FieldOptions} options @param {(value: string) => unknown} parse */
export function several(path, label, choices, options = {}, parse = String) {
  /** @type {Control<string[]>["draw"]} */
  const draw = (chosen, set) => {
    /** @param {string} value */
    const toggle = (value) => set(chosen.includes(value) ? chosen.filter((other) => other !== value) : [...chosen, value]);
    const box = (/** @type {string} */ value) => h("input", { type: "checkbox", value, checked: chosen.includes(value), onChange: () => toggle(value) });
    return h("div.pills", Object.entries(choices).map(([value, name]) => h("label", box(value), name)));
  };
  return field(path, label, { group: true, show: (value) => value?.map(String) ?? [], parse: (chosen) => chosen.map(parse), draw }, options);
}

/** One of a few choices, as tabs. They are radio buttons, for the keyboard's sake. @param {string} path @param {string} label @param {Choices} choices */
export function tabs(path, label, choices) {
  /** @type {Control<string>["draw"]} */
  const draw = (chosen, set) =>
    h("div.segments", Object.entries(choices).map(([value, name]) => h("label", h("input", { type: "radio", name: path, value, checked: value === chosen, onChange: () => set(value) }), name)));
  return field(path, label, { ...asText, group: true, draw }, {});
}

/** Any JSON value, which is undefined while the box is empty. @param {string} placeholder @param {number} rows @returns {Control<string>} */
export function jsonControl(placeholder, rows) {
  return {
    show: (value) => (value == null ? "" : JSON.stringify(value, null, 2)),
    parse(typed) {
      try {
        return typed.trim() ? JSON.parse(typed) : undefined;
      } catch {
        return refuse("is not valid JSON");
      }
    },
    draw: (typed, set, attributes) => area(typed, set, { class: "mono", rows, spellcheck: false, ...attributes, placeholder }),
  };
}

/** @param {string} label @param {() => void} remove */
const removeButton = (label, remove) => plainButton(icon("close"), remove, { class: "quiet square", "aria-label": label, title: label });

/**
 * A list of objects, with a row of controls for each.
 * @template Row
 * @param {object} list
 * @param {string} list.noun
 * @param {(saved: any) => Row} [list.show] Turns a saved object into a row.
 * @param {(row: Row) => unknown} list.parse The reverse.
 * @param {(index: number) => Row} list.blank A new row.
 * @param {(row: Row, set: (row: Row) => void, index: number, error?: {field: string}) => Child[]} list.parts A row's controls. The first two share a line.
 * @returns {Control<Row[]>}
 */
export function rowsControl({ noun, show = (saved) => saved, parse, blank, parts }) {
  return {
    group: true,
    show: (value) => value?.map(show) ?? [],
    parse: (rows) => rows.map(parse),
    draw(rows, set, _, error) {
      const drawn = rows.map((row, i) => {
        const [first, second, ...rest] = parts(row, (changed) => set(rows.with(i, changed)), i, error);
        return h("div.input-row", h("div", first, second, removeButton(`Remove this ${noun}`, () => set(rows.toSpliced(i, 1)))), rest);
      });
      const label = `Add ${/^[aeiou]/.test(noun) ? "an" : "a"} ${noun}`;
      return h("div", drawn, plainButton([icon("plus"), label], () => set([...rows, blank(rows.length)]), { class: "small", "data-testid": `add-${noun}` }));
    },
  };
}

/** A map, as rows. @param {string} path @param {string} label @param {FieldOptions & {name: string, choices?: Choices}} options `name` says what a key is. */
export function pairs(path, label, { name: what, choices, ...options }) {
  /** @type {Control<[string, string][]>} */
  const control = {
    group: true,
    show: (value) => Object.entries(value ?? {}),
    parse(rows) {
      const filled = rows.filter(([name, value]) => name || value);
      if (filled.some(([name]) => !name.trim())) refuse("a row has no name: fill it in, or remove the row");
      if (choices && filled.some(([, value]) => !value)) refuse("a row has nothing chosen: choose, or remove the row");
      if (new Set(filled.map(([name]) => name)).size < filled.length) refuse("two rows have the same name");
      return Object.fromEntries(filled);
    },
    draw(rows, set) {
      /** @param {[string, string]} entry @param {number} i */
      const row = ([name, value], i) => {
        const setValue = (/** @type {string} */ typed) => set(rows.with(i, [name, typed]));
        return h(
          "div",
          input("text", name, (typed) => set(rows.with(i, [typed, value])), { class: "mono", placeholder: what, "aria-label": what }),
          choices ? dropdown({ "": "Choose", ...choices }, value, setValue, { "aria-label": "Value" }) : area(value, setValue, { class: "mono", rows: 1, placeholder: "Value", "aria-label": "Value" }),
          removeButton("Remove this row", () => set(rows.toSpliced(i, 1))),
        );
      };
      const id = `pairs-${path}`;
      function add() {
        set([...rows, ["", ""]]);
        // Preact has drawn the row by then.
        queueMicrotask(() => document.getElementById(id)?.lastElementChild?.querySelector("input")?.focus());
      }
      return h("div", h("div.pairs", { id }, rows.map(row)), plainButton([icon("plus"), "Add"], add, { class: "small" }));
    },
  };
  return field(path, label, control, options);
}

/** Files for a multipart form. @param {string} path @param {string} label @param {InputOptions} options */
export function files(path, label, options = {}) {
  /** @type {Control<File[]>["draw"]} */
  const draw = (_, set, attributes) => h("input", { ...attributes, type: "file", onChange: (event) => set([...(event.currentTarget.files ?? [])]) });
  return field(path, label, { show: () => [], parse: (chosen) => chosen, draw }, { required: true, ...options });
}

/** Fields side by side. @param {...Child} fields */
export const columns = (...fields) => h("div.columns", ...fields);

/** @param {...Child} fields */
export const halves = (...fields) => h("div.columns.halves", ...fields);

/** Names by ID, as choices. @param {{id: string, name: string}[]} items */
export const byId = (items) => Object.fromEntries(items.map(({ id, name }) => [id, name]));

/** Names, as choices. @param {{name: string}[]} items */
export const byName = (items) => Object.fromEntries(items.map(({ name }) => [name, name]));

/** Adds to choices what was chosen and has since been removed, so that it can be seen and dropped. @param {Choices} choices @param {(string | null | undefined)[]} chosen @param {(value: string) => string} label */
export const withRemoved = (choices, chosen = [], label) => ({ ...choices, ...Object.fromEntries(chosen.flatMap((value) => (value && !Object.hasOwn(choices, value) ? [[value, label(value)]] : []))) });

/** @param {string} path @param {string} label @param {string} [more] */
export function toolPolicy(path, label, more = "") {
  const hint = `A target is a tool such as shell or write_file, or web:HOST, git:INPUT, app:NAME, app:NAME:POST, app:NAME:POST:/path/*, mcp:NAME or mcp:NAME:TOOL. ${more}`;
  return pairs(path, label, { name: "Target", choices: { ASK: "Ask first", ALWAYS: "Always allow", DENY: "Never allow" }, hint });
}
