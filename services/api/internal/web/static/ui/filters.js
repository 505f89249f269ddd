import { useSettled } from "../lib/load.js";
import { h, useLayoutEffect, useState } from "../lib/preact.js";
import { place, setFilters } from "../lib/router.js";
import { teamID } from "../lib/teams.js";
import { dropdown } from "./fields.js";

// Each of these controls keeps its value in the address, where the page reads it.

/** @param {string} name */
const chosen = (name) => place.get().query.get(name) ?? "";

/** The values of some filters, for a request. @param {...string} names */
export function useFilters(...names) {
  place.use();
  const values = Object.fromEntries(names.map((name) => [name, chosen(name)]));
  return { values, narrowed: Object.values(values).some(Boolean), exclude_built_in: !chosen("upkeep") };
}

/** @param {...Child} controls */
export const filterBar = (...controls) => h("div.filters", { role: "search" }, ...controls);

/** @param {{label: string}} props */
export function Search({ label }) {
  const inAddress = place.use().query.get("q") ?? "";
  const [typed, setTyped] = useState(inAddress);
  const settled = useSettled(typed);
  useLayoutEffect(() => void (settled !== inAddress && setFilters({ q: settled })), [settled]);
  useLayoutEffect(() => void (settled !== inAddress && setTyped(inAddress)), [inAddress]);
  return h("input", { type: "search", name: "q", placeholder: label, "aria-label": label, value: typed, onInput: (event) => setTyped(event.currentTarget.value) });
}

/** @param {string} name @param {string} label @param {Choices} choices */
export const filter = (name, label, choices) => dropdown(choices, chosen(name), (value) => setFilters({ [name]: value }), { name, "aria-label": label });

/** For operators, a switch that brings Belfry's own tasks into view. @param {Api<"User">} me */
export function maintenanceSwitch(me) {
  const box = h("input", { type: "checkbox", role: "switch", checked: Boolean(chosen("upkeep")), onChange: (event) => setFilters({ upkeep: event.currentTarget.checked }) });
  return me.operator && !teamID() && h("label.switch.muted", box, "Belfry's maintenance");
}

/** @param {string} name @param {string} label */
function dayFilter(name, label) {
  const box = h("input", { type: "date", name, max: "9999-12-31", value: chosen(name), onChange: (event) => setFilters({ [name]: event.currentTarget.value }) });
  return h("label.jump.muted", label, box);
}

/** Makes a history start at a day. */
export const dateJump = () => dayFilter("date", "Up to");

/** Makes a history go back no further than a day. */
export const sinceFilter = () => dayFilter("since", "From");

/** The midnight that begins a day, or one that many days later, in the viewer's zone. @param {string} day */
export function startOfDay(day, daysLater = 0) {
  const start = new Date(`${day}T00:00`);
  start.setDate(start.getDate() + daysLater);
  // While its year is being typed, a date passes through the first century.
  return start.getFullYear() >= 1970 && start.getFullYear() < 9999 ? start.toISOString() : "";
}

/** The cursor that starts a history at the end of a day. @param {string} day */
export const endOfDay = (day) => startOfDay(day, 1);
