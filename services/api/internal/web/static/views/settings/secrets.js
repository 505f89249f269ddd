import { api, everything } from "../../lib/api.js";
import { ago } from "../../lib/format.js";
import { h } from "../../lib/preact.js";
import { ask, confirmedRemoval } from "../../ui/dialog.js";
import { text, textarea } from "../../ui/fields.js";
import { checkNewName, listPage } from "./section.js";

const route = "/api/build/secrets/{name}";
const consequences = { always: "Its value cannot be brought back.", toTasks: "The runs of these tasks will fail until the secret is set again." };

/** The newline after a single line came with the paste. A key file needs its last one. @param {string} value */
const withoutStrayNewline = (value) => value.replace(/^([^\n]*?)\r?\n$/, "$1");

/** @param {string} [existing] */
function set(existing) {
  return ask({
    title: existing ? `Replace ${existing}` : "New secret",
    action: "Save",
    fields: () => [
      !existing && text("name", "Name", { required: true, hint: "Letters, digits, _, . and -." }),
      textarea("value", "Value", { required: true, exact: true, class: "mono", spellcheck: false, autocomplete: "off", hint: "It is never shown again. A newline after a single line is dropped." }),
    ],
    async submit(draft) {
      const { name = existing, value } = draft.body();
      if (!existing) checkNewName(name, await everything("/api/build/secrets"));
      return api.put(route, { name }, { value: withoutStrayNewline(value) });
    },
  });
}

export function secrets() {
  return listPage({
    title: "Secrets",
    lead: "Values that commands and handlers are given by name.",
    owned: true,
    none: "No secrets yet",
    load: (cursor) => api.get("/api/build/secrets", { cursor }),
    add: ["New secret", () => set()],
    columns: [
      ["Name", (secret) => h("span.mono", secret.name), "lead"],
      ["Changed", (secret) => ago(secret.updated_at), "tight muted"],
    ],
    actions: ({ name }) => [
      ["Replace", () => set(name)],
      ["Delete", () => confirmedRemoval("Delete", name, consequences, (params) => api.delete(route, { name, ...params }))],
    ],
  });
}
