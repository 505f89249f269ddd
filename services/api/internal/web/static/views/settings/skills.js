import { api } from "../../lib/api.js";
import { ago } from "../../lib/format.js";
import { h } from "../../lib/preact.js";
import { may } from "../../lib/teams.js";
import { ask, confirmed, show } from "../../ui/dialog.js";
import { text, textarea } from "../../ui/fields.js";
import { checkNewName, listPage } from "./section.js";

const route = "/api/build/skills/{name}";

/** @param {Api<"Skill">} [saved] */
function edit(saved) {
  return ask({
    title: saved ? `Edit ${saved.name}` : "New skill",
    action: "Save",
    saved,
    fields: () => [
      !saved && text("name", "Name", { required: true, hint: "Lower-case letters, digits, _ and -." }),
      textarea("description", "When should an agent read it?", { rows: 1 }),
      textarea("content", "Content", { required: true, rows: 10, class: "mono tall", hint: "Markdown." }),
    ],
    async submit(draft) {
      const { name = saved?.name, ...body } = draft.body();
      if (!saved) checkNewName(name, (await api.get("/api/build/skills")).items);
      return api.put(route, { name }, body);
    },
  });
}

export function skills() {
  return listPage({
    title: "Skills",
    lead: "Notes that your agents can read in every run, such as a house style.",
    owned: true,
    none: "No skills yet",
    load: () => api.get("/api/build/skills"),
    add: ["New skill", () => edit()],
    columns: [
      ["Name", (skill) => skill.name, "lead task"],
      ["When it is read", (skill) => skill.description, "wide muted bare"],
      ["Changed", (skill) => ago(skill.updated_at), "tight muted"],
    ],
    actions: ({ name }) => [
      !may("editor") && ["Read", () => api.get(route, { name }).then(({ content }) => show(name, h("pre.work", { tabIndex: 0 }, content))), true],
      ["Edit", () => api.get(route, { name }).then(edit)],
      ["Delete", () => confirmed("Delete", name, "Every one of your prompts can read it now. New runs will not have it.", () => api.delete(route, { name }))],
    ],
  });
}
