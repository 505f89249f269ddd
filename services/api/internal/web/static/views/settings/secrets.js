import { api, everything } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ago } from "../../lib/format.js";
import { ask, confirmed } from "../../ui/dialog.js";
import { text, textarea } from "../../ui/fields.js";
import { section } from "./section.js";

/** @param {string} [existing] */
function set(existing) {
  const fields = [
    !existing && text("name", "Name", "", { hint: "Letters, digits, _, . and -." }),
    textarea("value", "Value", "", { class: "mono", spellcheck: "false", autocomplete: "off", hint: "It is never shown again." }),
  ];
  return ask({ title: existing ? `Replace ${existing}` : "New secret", action: "Save" }, fields, async ({ name = existing, value }) => {
    if (!name) throw new Error("name: is required");
    if (!existing && (await everything((page) => api.get("/api/build/secrets", page))).some((other) => other.name === name)) throw new Error("name: is taken");
    return api.put("/api/build/secrets/{name}", { name }, { value });
  });
}

export function secrets() {
  return section((cursor) => api.get("/api/build/secrets", { cursor }), {
    title: "Secrets",
    lead: "Values that commands and handlers are given by name.",
    none: "No secrets yet",
    add: ["New secret", () => set()],
    columns: [
      ["Name", (secret) => h("span.mono", secret.name), "lead"],
      ["Changed", (secret) => ago(secret.updated_at), "tight muted"],
    ],
    actions: ({ name }) => [
      ["Replace", () => set(name)],
      ["Delete", () => confirmed("Delete", name, "Runs of the tasks that still name it will fail.", () => api.delete("/api/build/secrets/{name}", { name }))],
    ],
  });
}
