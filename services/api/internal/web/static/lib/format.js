import { h } from "./dom.js";

export const viewerZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const whole = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });
const clock = /** @type {const} */ ({ month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
const formats = {
  minutes: new Intl.DateTimeFormat(undefined, { ...clock, weekday: "short" }),
  seconds: new Intl.DateTimeFormat(undefined, { ...clock, second: "2-digit" }),
  otherYear: new Intl.DateTimeFormat(undefined, { ...clock, year: "numeric" }),
};
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const units = [["year", 31_536_000], ["month", 2_592_000], ["day", 86_400], ["hour", 3600], ["minute", 60]];

/** Spells an instant in the viewer's zone. @param {string} instant @param {"minutes" | "seconds"} precision */
export function dateText(instant, precision = "minutes") {
  const date = new Date(instant);
  return formats[date.getFullYear() === new Date().getFullYear() ? precision : "otherYear"].format(date);
}

/** @param {string} instant @param {"minutes" | "seconds"} [precision] */
export function date(instant, precision) {
  return h("time", { datetime: instant, title: whole.format(new Date(instant)) }, dateText(instant, precision));
}

/** @param {string} instant */
function distance(instant) {
  const seconds = (Date.parse(instant) - Date.now()) / 1000;
  const unit = units.find(([, size]) => Math.abs(seconds) >= size);
  if (!unit) return seconds > 5 ? "in under a minute" : "just now";
  return relative.format(Math.round(seconds / unit[1]), unit[0]).replace(".", "");
}

/** A time such as "5 min ago", which keeps itself true. @param {string} instant */
export function ago(instant) {
  return h("time.relative", { datetime: instant, title: whole.format(new Date(instant)) }, distance(instant));
}

setInterval(() => {
  for (const time of document.querySelectorAll("time.relative")) time.textContent = distance(time.getAttribute("datetime") ?? "");
}, 10_000);

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.5) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  const total = Math.round(seconds);
  const [large, small] =
    total < 3600 ? [`${Math.floor(total / 60)} min`, `${total % 60} s`] : [`${Math.floor(total / 3600)} h`, `${Math.floor(total / 60) % 60} min`];
  return small.startsWith("0") ? large : `${large} ${small}`;
}

/** @param {number} usd */
export const money = (usd) => (usd > 0 && usd < 0.0001 ? "<$0.0001" : `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`);

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} n */
export const bytes = (n) => (n < 1024 ? count(n, "byte") : n < 1 << 20 ? `${(n / 1024).toFixed(1)} KiB` : `${(n / (1 << 20)).toFixed(1)} MiB`);

/** @param {string} text */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
