import { at } from "../../lib/draft.js";
import { h } from "../../lib/preact.js";
import { area, byName, checkbox, dropdown, input, refuse, rowsControl } from "../../ui/fields.js";
import { field } from "../../ui/form.js";

/** @typedef {import("./editor.js").Catalog} Catalog */
/** @typedef {{kind: string, values: Record<string, string>, saved: any}} Row What the controls of one input hold, by the API's paths. */
/** @typedef {{path: string, label: string, example?: string, choices?: "apps" | "secrets", tall?: boolean}} Part */

/** The kinds of input, by the field that makes an input one. @type {Record<string, {name: string, parts: Part[]}>} */
const kinds = {
  url: {
    name: "Web page",
    parts: [
      { path: "url", label: "URL", example: "https://example.org/prices" },
      { path: "selector", label: "CSS selector, if only a part matters", example: "main table" },
    ],
  },
  feed: { name: "Feed", parts: [{ path: "feed", label: "URL", example: "https://example.org/feed.xml" }] },
  app: {
    name: "App",
    parts: [
      { path: "app.name", label: "App", choices: "apps" },
      { path: "app.path", label: "Path", example: "/repos/OWNER/NAME/issues" },
      { path: "jq", label: "jq filter, if only a part matters", example: "map({id, title})", tall: true },
    ],
  },
  shell: {
    name: "Command",
    parts: [
      { path: "shell.command", label: "Command", example: "psql --csv -f sales.sql", tall: true },
      { path: "shell.work_dir", label: "Working folder" },
      { path: "shell.env", label: "Environment, one a line", example: "PGHOST=db", tall: true },
      { path: "shell.secrets", label: "Variables from secrets, one a line", example: "PGPASSWORD=name-of-secret", tall: true },
    ],
  },
  git: {
    name: "Git repository",
    parts: [
      { path: "git.url", label: "URL", example: "https://example.org/shop.git" },
      { path: "git.ref", label: "Branch or tag", example: "The default branch" },
      { path: "git.secret", label: "Secret with its token", choices: "secrets" },
    ],
  },
};

const maps = ["shell.env", "shell.secrets"];

/** @param {any} saved */
const kindOf = (saved) => Object.keys(kinds).find((kind) => saved[kind] != null) ?? "url";

/** @param {any} saved @returns {Row} */
const rowOf = (saved) => ({ kind: kindOf(saved), values: {}, saved });

/** One field of a saved input, as text. @param {any} saved @param {string} path @returns {string} */
function shown(saved, path) {
  const value = at(saved, path);
  return maps.includes(path) ? Object.entries(value ?? {}).map((pair) => pair.join("=")).join("\n") : (value ?? "");
}

/** @param {string} typed */
function readMap(typed) {
  const lines = typed.split("\n").filter((line) => line.trim());
  return Object.fromEntries(lines.map((line) => /^([^=]*)=(.*)$/.exec(line)?.slice(1) ?? refuse(`“${line}” is not of the form NAME=VALUE`)));
}

/** What has no control, or was not touched, stays as it was saved. @param {Row} row */
function readRow({ kind, values, saved }) {
  const made = kind === kindOf(saved) ? structuredClone(saved) : {};
  for (const { path } of [{ path: "name" }, ...kinds[kind].parts]) {
    const [outer, inner] = path.split(".");
    const holder = inner ? (made[outer] ??= {}) : made;
    if (path in values) holder[inner ?? outer] = maps.includes(path) ? readMap(values[path]) : values[path];
  }
  made.name ??= saved.name;
  return made[kind] ? made : refuse(`“${made.name}” needs a URL`);
}

/** The kind and the source of an input, in a few words. @param {Api<"Input">} saved */
export function describeInput(saved) {
  const { name, parts } = kinds[kindOf(saved)];
  return [h("strong", saved.name), ` · ${name} · `, h("code", parts.filter(({ path }) => !maps.includes(path)).map(({ path }) => shown(saved, path)).filter(Boolean).join("  "))];
}

/** What the task gathers before its work. @param {Draft} draft @param {Catalog} catalog @param {Api<"User">} me */
export function inputFields(draft, { integrations, secrets }, me) {
  const choices = { apps: { "": "Choose", ...byName(integrations.filter(({ kind }) => kind === "app")) }, secrets: { "": "None", ...byName(secrets) } };

  const control = rowsControl({
    noun: "input",
    show: rowOf,
    parse: readRow,
    blank: (i) => rowOf({ name: `input${i + 1}` }),
    parts(row, set, i, error) {
      /** @param {Part} part */
      function drawPart({ path, label, example, choices: list, tall }) {
        const typed = row.values[path] ?? shown(row.saved, path);
        const setTyped = (/** @type {string} */ value) => set({ ...row, values: { ...row.values, [path]: value } });
        const common = { "data-input": path, "aria-invalid": error?.field === `inputs.${i}.${path}` || undefined };
        const attributes = { ...common, class: "mono", spellcheck: false, placeholder: example };
        const box = list ? dropdown(choices[list], typed, setTyped, common) : tall ? area(typed, setTyped, { rows: 1, ...attributes }) : input("text", typed, setTyped, attributes);
        return h("label", { key: path }, label, box);
      }
      const offered = Object.entries(kinds).filter(([kind]) => kind !== "shell" || me.operator || row.kind === kind);
      return [
        drawPart({ path: "name", label: "Name" }),
        h("label", "Kind", dropdown(Object.fromEntries(offered.map(([kind, { name }]) => [kind, name])), row.kind, (kind) => set({ ...row, kind }), {})),
        ...kinds[row.kind].parts.map(drawPart),
      ];
    },
  });
  return [
    field("inputs", "Inputs", control, { hint: "Pages, feeds and more that are gathered before the work starts. Each is at inputs/NAME." }),
    (draft.get("inputs")?.length > 0 || draft.saved.only_if_changed) &&
      checkbox("only_if_changed", "Run only if an input has changed", { hint: "A check that finds nothing new calls no model and sends no message." }),
  ];
}
