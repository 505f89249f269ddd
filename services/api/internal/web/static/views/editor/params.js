import { h } from "../../lib/preact.js";
import { area, dropdown, input, jsonControl, parseNumber, refuse } from "../../ui/fields.js";
import { field } from "../../ui/form.js";

/** @typedef {{type?: string, title?: string, description?: string, default?: unknown, enum?: unknown[], required?: string[], properties?: Record<string, Schema>}} Schema */

/** The server refuses a number that was too large to be read exactly here. */
const json = jsonControl("JSON", 2);

/** The control for one param. Its value is undefined while it is empty. @param {Schema} property @returns {Control<string>} */
function controlFor(property) {
  const options = property.enum ?? (property.type === "boolean" ? [true, false] : null);
  const show = (/** @type {unknown} */ value) => String(value ?? "");
  if (options) {
    const choices = Object.fromEntries(options.map((option) => [JSON.stringify(option), typeof option === "string" ? option : JSON.stringify(option)]));
    return { show: (value) => JSON.stringify(value) ?? "", parse: json.parse, draw: (typed, set, { name }) => dropdown({ "": "Not set", ...choices }, typed, set, { name }) };
  }
  if (property.type === "string") return { show, parse: (typed) => typed || undefined, draw: (typed, set, attributes) => area(typed, set, { rows: 1, ...attributes }) };
  if (property.type !== "number" && property.type !== "integer") return json;
  return { show, parse: (typed) => parseNumber(typed) ?? undefined, draw: (typed, set, attributes) => input("number", typed, set, { step: "any", ...attributes }) };
}

/** A handler's params: a control for each property of its schema, or JSON where that would lose something. @param {string} ref @param {Schema | undefined} schema @param {Record<string, unknown> | null} saved */
export function paramsField(ref, schema, saved) {
  const { properties = {}, required = [] } = schema ?? {};
  const options = { variant: ref, initial: saved ?? null };
  if (!Object.keys(properties).length || Object.keys(saved ?? {}).some((name) => !Object.hasOwn(properties, name))) {
    return field("handler.params", "Parameters", json, { ...options, hint: "A JSON object." });
  }
  const names = Object.keys(properties).sort((a, b) => Number(required.includes(b)) - Number(required.includes(a)));

  /** @param {string} name @param {string} typed */
  function parse(name, typed) {
    try {
      return controlFor(properties[name]).parse(typed);
    } catch (error) {
      return refuse(`“${name}” ${/** @type {Error} */ (error).message}`);
    }
  }
  /** It holds only the params that were touched, so that the others stay exactly as they were saved. @type {Control<Record<string, string>>} */
  const control = {
    group: true,
    show: () => ({}),
    parse: (typed) => JSON.parse(JSON.stringify({ ...saved, ...Object.fromEntries(Object.entries(typed).map(([name, text]) => [name, parse(name, text)])) })),
    draw(typed, set, _, error) {
      /** @param {string} name */
      function param(name) {
        const property = properties[name];
        const { show, draw } = controlFor(property);
        const invalid = error?.field === `handler.params.${name}` || (error && required.includes(name) && !typed[name] && saved?.[name] === undefined);
        const attributes = { name, placeholder: property.default === undefined ? "" : String(property.default), "aria-invalid": invalid || undefined };
        return h(
          "label.field",
          { key: name },
          h("span", property.title ?? name, required.includes(name) && h("span.muted", " (required)")),
          draw(Object.hasOwn(typed, name) ? typed[name] : show(saved?.[name]), (text) => set({ ...typed, [name]: text }), attributes),
          h("span.hint", property.description),
        );
      }
      return h("div.columns", names.map(param));
    },
  };
  return field("handler.params", "Parameters", control, options);
}
