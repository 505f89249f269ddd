import { readable, readExactly } from "../lib/json.js";
import { h } from "../lib/preact.js";

const requestParts = ["method", "path", "query", "headers", "body"];

/** Spells out the characters that could hide or reorder a part of a call. @param {string} text */
export function visible(text) {
  return text.split(/((?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}])/u).map((part, i) => (i % 2 ? h("mark", `\\u{${part.codePointAt(0)?.toString(16)}}`) : part));
}

/** @param {[name: string, text: string][]} entries */
export const callParts = (entries) => h("dl.call", entries.map(([name, text]) => [h("dt", visible(name)), h("dd", h("pre", { tabIndex: 0 }, visible(text)))]));

/** @param {unknown} value */
const plain = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** Whether a call is an HTTP request, with nothing beside it that a summary would leave out. @param {any} input */
const isRequest = (input) => typeof input?.method === "string" && typeof input.path === "string" && Object.keys(input).every((name) => requestParts.includes(name));

/** @param {any} input @param {string} base */
function requestLine({ method, path, query }, base) {
  const pairs = Object.entries(query ?? {}).flatMap(([name, values]) => [values].flat().map((value) => [name, plain(value)]));
  const search = pairs.length ? (path.includes("?") ? "&" : "?") + new URLSearchParams(pairs) : "";
  return `${method.toUpperCase()} ${base ? `${base.replace(/\/$/, "")}/${path.replace(/^\//, "")}` : path}${search}`;
}

/** @type {Record<string, string>} */
const diffTones = { "+": "added", "-": "removed", "@": "muted" };

/** A diff in the unified format. @param {string} diff */
export const diffLines = (diff) => h("pre.diff", { tabIndex: 0 }, diff.split("\n").map((line) => h("span", { class: diffTones[line[0]] ?? "" }, visible(line), "\n")));

/** @param {any} proposal */
function push({ input, branch, diff }) {
  return [h("p", "Push these commits of ", h("code", plain(input)), " to the branch ", h("code", plain(branch)), "."), diffLines(String(diff))];
}

/**
 * A call's input, for a person to judge. A call to an app starts with its method and URL.
 * @param {string} tool @param {string} json @param {string} [base] The app's URL, if the viewer may know it.
 */
export function callInput(tool, json, base = "") {
  const input = readExactly(json);
  if (!input || Array.isArray(input) || !Object.keys(input).length) return h("pre", visible(json));
  if (tool === "git_push" && typeof input.diff === "string") return push(input);
  const exact = h("details.exact", h("summary", "As the agent wrote it"), h("pre", visible(json)));
  if (!tool.startsWith("app_") || !isRequest(input)) {
    // What the call acts on comes before a long content.
    const entries = Object.entries(input).sort(([a], [b]) => Number(b === "path") - Number(a === "path"));
    return [callParts(entries.map(([name, value]) => [name, typeof value === "string" ? value : readable(value)])), entries.some(([, value]) => typeof value !== "string") && exact];
  }
  /** @type {[string, string][]} */
  const parts = [
    ["headers", Object.entries(input.headers ?? {}).map(([name, value]) => `${name}: ${plain(value)}`).join("\n")],
    ["body", readable(input.body ?? "")],
  ];
  return [h("pre.request", visible(requestLine(input, base))), callParts(parts.filter(([, text]) => text)), exact];
}

/** A call in one line. @param {string} tool @param {string} json */
export function callGist(tool, json) {
  const input = readExactly(json);
  if (!input || Array.isArray(input)) return json.slice(0, 200);
  if (tool.startsWith("app_") && isRequest(input)) return requestLine(input, "").slice(0, 200);
  const fields = () => Object.entries(input).map(([name, value]) => `${name}: ${plain(value)}`).join(", ");
  return plain(input.command ?? input.path ?? input.url ?? input.query ?? fields()).slice(0, 200);
}
