import { api } from "../../lib/api.js";
import { ago } from "../../lib/format.js";
import { ask, confirmed } from "../../ui/dialog.js";
import { text, textarea } from "../../ui/fields.js";
import { section } from "./section.js";

/** @param {Api<"Skill">} [skill] */
function edit(skill) {
  const fields = [
    !skill && text("name", "Name", "", { hint: "Lower-case letters, digits, _ and -." }),
    text("description", "When should an agent read it?", skill?.description),
    textarea("content", "Content", skill?.content, { rows: 10, class: "mono tall", hint: "Markdown." }),
  ];
  return ask({ title: skill ? `Edit ${skill.name}` : "New skill", action: "Save" }, fields, async ({ name = skill?.name, ...body }) => {
    if (!name) throw new Error("name: is required");
    if (!skill && (await api.get("/api/build/skills")).items.some((other) => other.name === name)) throw new Error("name: is taken");
    return api.put("/api/build/skills/{name}", { name }, body);
  });
}

export function skills() {
  return section(() => api.get("/api/build/skills"), {
    title: "Skills",
    lead: "Notes that your agents can read in every run, such as a house style.",
    none: "No skills yet",
    add: ["New skill", () => edit()],
    columns: [
      ["Name", (skill) => skill.name, "lead task"],
      ["When it is read", (skill) => skill.description, "wide muted bare"],
      ["Changed", (skill) => ago(skill.updated_at), "tight muted"],
    ],
    actions: ({ name }) => [
      ["Edit", () => api.get("/api/build/skills/{name}", { name }).then(edit)],
      ["Delete", () => confirmed("Delete", name, "New runs will not have it.", () => api.delete("/api/build/skills/{name}", { name }))],
    ],
  });
}
