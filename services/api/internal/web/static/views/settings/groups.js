import { api } from "../../lib/api.js";
import { ask, confirmed } from "../../ui/dialog.js";
import { text } from "../../ui/fields.js";
import { link } from "../../ui/parts.js";
import { section } from "./section.js";

export function groups() {
  return section((cursor) => api.get("/api/build/groups", { cursor }), {
    title: "Groups",
    lead: "Folders for your tasks.",
    none: "No groups yet",
    add: ["New group", () => ask({ title: "New group", action: "Add" }, text("name", "Name"), (body) => api.post("/api/build/groups", {}, body))],
    columns: [["Name", (group) => link(`/tasks?group_id=${group.id}`, { class: "name" }, group.name), "lead"]],
    actions: ({ id, name }) => [
      ["Rename", () => ask({ title: "Rename the group", action: "Save" }, text("name", "Name", name), (body) => api.patch("/api/build/groups/{id}", { id }, body))],
      ["Delete", () => confirmed("Delete", name, "Its tasks stay, in no group.", () => api.delete("/api/build/groups/{id}", { id }))],
    ],
  });
}
