import { bytes, count } from "../../lib/format.js";
import { h, useState } from "../../lib/preact.js";
import { withTeam } from "../../lib/teams.js";
import { input } from "../../ui/fields.js";
import { icon } from "../../ui/icons.js";

const mostShown = 12;

/** Files as downloads, from under a route. Of many it shows the first few, with a box to find the others. @param {{route: string, noun: string, files: Api<"File">[]}} props */
export function Files({ route, noun, files }) {
  const [search, setSearch] = useState("");
  const [all, setAll] = useState(false);
  if (!files.length) return null;
  const depth = (/** @type {Api<"File">} */ file) => file.path.split("/").length;
  const found = files.filter(({ path }) => path.toLowerCase().includes(search.trim().toLowerCase())).sort((a, b) => depth(a) - depth(b));
  /** @param {Api<"File">} file */
  function download({ path, size }) {
    const href = withTeam(`${route}/${path.split("/").map(encodeURIComponent).join("/")}`);
    return h("a.button", { key: path, href, download: "" }, icon("download"), h("span", path), h("span.muted", bytes(size)));
  }
  return h(
    "section.stack.close",
    h("div.actions.spread", h("h2", count(files.length, noun)), files.length > mostShown && input("search", search, setSearch, { placeholder: "Find a file", "aria-label": "Find a file" })),
    h("div.files", (all ? found : found.slice(0, mostShown)).map(download)),
    !all && found.length > mostShown && h("div", h("button.small", { type: "button", onClick: () => setAll(true) }, `Show all ${found.length.toLocaleString()}`)),
  );
}
