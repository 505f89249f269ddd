import { api } from "../../lib/api.js";
import { ask, confirmedRemoval } from "../../ui/dialog.js";
import { text } from "../../ui/fields.js";
import { link } from "../../ui/parts.js";
import { listPage } from "./section.js";

const fields = () => text("name", "Name", { required: true });
const consequences = { always: "No task is deleted with it.", toTasks: "These tasks stay, in no group." };

export function groups() {
  return listPage({
    title: "Groups",
    lead: "Folders for your tasks.",
    owned: true,
    none: "No groups yet",
    load: (cursor) => api.get("/api/build/groups", { cursor }),
    add: ["New group", () => ask({ title: "New group", action: "Add", fields, submit: (draft) => api.post("/api/build/groups", {}, draft.body()) })],
    columns: [["Name", (group) => link(`/tasks?group_id=${group.id}`, { class: "name" }, group.name), "lead"]],
    actions: ({ id, name }) => [
      ["Rename", () => ask({ title: "Rename the group", action: "Save", saved: { name }, fields, submit: (draft) => api.patch("/api/build/groups/{id}", { id }, draft.body()) })],
      ["Delete", () => confirmedRemoval("Delete", name, consequences, (params) => api.delete("/api/build/groups/{id}", { id, ...params }))],
    ],
  });
}
