import { h } from "../lib/preact.js";

const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5";

/** Strokes on a grid of 16. Those in capitals are the statuses of a run. @type {Record<string, string>} */
const strokes = {
  SUCCEEDED: `${ring}M5.25 8.25l2 2l3.5-4.25`,
  FAILED: `${ring}M5.75 5.75l4.5 4.5m0-4.5l-4.5 4.5`,
  RUNNING: "M8 1.75a6.25 6.25 0 1 1-6.25 6.25",
  QUEUED: `${ring}M8 4.75V8l2 1.5`,
  AWAITING_APPROVAL: `${ring}M8 4.75v3.75m0 2.5v.1`,
  SKIPPED: `${ring}M5.25 8h5.5`,
  CANCELLED: `${ring}M3.75 12.25l8.5-8.5`,
  bell: "M8 2a4 4 0 0 0-4 4v3l-1.5 2.5h11L12 9V6a4 4 0 0 0-4-4M6.5 14h3",
  play: "M4.5 2.75v10.5L13 8z",
  pause: "M5.5 3v10m5-10v10",
  resume: "M3.5 3v10M7 3.5v9L13.5 8z",
  edit: "M2.5 13.5l.75-3.25l7.75-7.75l2.5 2.5l-7.75 7.75zM9.5 4l2.5 2.5",
  trash: "M2.5 4.25h11M6 4V2.25h4V4M4 4.5l.5 9.25h7L12 4.5",
  plus: "M8 3v10M3 8h10",
  close: "M4 4l8 8m0-8l-8 8",
  back: "M13 8H3m4-4L3 8l4 4",
  download: "M8 2.5v8M4.5 7L8 10.5L11.5 7M3 13.5h10",
  leave: "M6.5 2.5H3v11h3.5M6.5 8H14m-3-3l3 3l-3 3",
  prompt: "M2.5 3h11v8H7.5l-3 2.5V11h-2z",
  shell: "M3 4l4 4l-4 4m5.5 0H13",
  monitor: "M1.5 8h3l2-4.5l3 9l2-4.5h3",
  handler: "M8 1.75l5.5 3v6.5l-5.5 3l-5.5-3v-6.5zM2.5 4.75L8 8l5.5-3.25M8 8v6",
};

/** @param {string} name */
export function icon(name) {
  return h("svg.icon", { class: name, viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: strokes[name] }));
}
