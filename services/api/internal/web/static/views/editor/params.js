import { h } from "../../lib/dom.js";
import { dropdown, numberOf } from "../../ui/fields.js";
import { field } from "../../ui/form.js";

/** @typedef {{type?: string, title?: string, description?: string, default?: unknown, enum?: unknown[], required?: string[], properties?: Record<string, Schema>}} Schema */
/** @typedef {{input: HTMLElement, value: () => unknown}} Control Its value is undefined while it is empty. */

/** A handler's params: a control for each property of its schema, or JSON where that would lose something. @param {Schema | undefined} schema @param {Record<string, unknown>} [saved] */
export function paramsField(schema, saved) {
  const properties = schema?.properties ?? {};
  if (!Object.keys(properties).length || Object.keys(saved ?? {}).some((name) => !Object.hasOwn(properties, name))) {
    const { input, value } = json(saved ?? undefined);
    return field("handler.params", "Parameters", input, value, "A JSON object.");
  }
  const rows = Object.entries(properties).map(([name, property]) => ({ name, property, ...control(property, saved?.[name]) }));
  const required = schema?.required ?? [];
  rows.sort((a, b) => Number(required.includes(b.name)) - Number(required.includes(a.name)));
  for (const { name, input } of rows) input.setAttribute("name", name);
  const group = h(
    "div.columns",
    rows.map(({ name, property, input }) =>
      h("label.field", h("span", property.title ?? name, required.includes(name) && h("span.muted", " (required)")), input, h("span.hint", property.description)),
    ),
  );
  return field("handler.params", "Parameters", group, () => Object.fromEntries(rows.map(({ name, value }) => [name, value()])));
}

/** @param {Schema} property @param {unknown} saved @returns {Control} */
function control(property, saved) {
  const placeholder = property.default === undefined ? "" : String(property.default);
  const options = property.enum ?? (property.type === "boolean" ? [true, false] : null);
  if (options) {
    const choices = Object.fromEntries(options.map((option) => [JSON.stringify(option), typeof option === "string" ? option : JSON.stringify(option)]));
    const input = dropdown({ "": "Not set", ...choices }, JSON.stringify(saved) ?? "");
    return { input, value: () => (input.value ? JSON.parse(input.value) : undefined) };
  }
  if (property.type === "string") {
    const input = h("textarea", { rows: 1, placeholder }, String(saved ?? ""));
    return { input, value: () => input.value || (saved === "" ? "" : undefined) };
  }
  if (property.type === "number" || property.type === "integer") {
    const input = h("input", { type: "number", step: "any", placeholder, value: String(saved ?? "") });
    return { input, value: () => numberOf(input) ?? undefined };
  }
  return json(saved);
}

/** @param {unknown} saved @returns {Control} */
function json(saved) {
  const input = h("textarea.mono", { rows: 2, spellcheck: "false", placeholder: "JSON" }, JSON.stringify(saved, null, 2));
  return { input, value: () => (input.value.trim() ? JSON.parse(input.value) : undefined) };
}
