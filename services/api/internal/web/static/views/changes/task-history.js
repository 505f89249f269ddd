import { api, nullIf } from "../../lib/api.js";
import { date } from "../../lib/format.js";
import { useList } from "../../lib/list.js";
import { useLoad } from "../../lib/load.js";
import { h } from "../../lib/preact.js";
import { mayChange } from "../../lib/teams.js";
import { button } from "../../ui/button.js";
import { ask } from "../../ui/dialog.js";
import { backLink, chip, heading, subheading } from "../../ui/parts.js";
import { empty, toast, whenLoaded } from "../../ui/states.js";
import { pagedTable } from "../../ui/table.js";
import { revealPingURL } from "../../ui/task-actions.js";
import { fieldChanges } from "./fields.js";
import { changeTable } from "./table.js";

/** @param {Visit} visit */
export default function TaskHistory({ id, me }) {
  const loaded = useLoad(() => api.get("/api/build/scheduled-tasks/{id}", { id }).catch(nullIf(404)), [], 5000);
  const revisions = useList((cursor) => api.get("/api/build/scheduled-tasks/{id}/revisions", { id, cursor, limit: 10 }), { every: 5000 });
  const changes = useList((cursor) => api.get("/api/changes", { task_id: id, cursor, limit: 25 }), { every: 5000, inAddress: true });
  const changed = () => Promise.all([loaded.reload(), revisions.reload(), changes.reload()]);
  return [
    backLink(`/tasks/${id}`, "Task"),
    whenLoaded(loaded, (task) => [
      heading(task ? `History of ${task.name}` : "History of a deleted task"),
      subheading("Revisions", "Each shows how it differs from the one before."),
      pagedTable(revisions, {
        columns: [
          ["Revision", (revision) => title(revision, task), "lead task"],
          ["What changed", fieldChanges, "wide bare"],
          ["Actions", ({ revision }) => task && mayChange(task, me) && !task.declared_by && revision !== task.revision && button("Roll back to this", () => rollBack(task, revision).then(changed), { class: "small" }), "controls"],
        ],
        empty: empty("No revisions"),
        row: ({ revision }) => ({ "data-revision": revision }),
      }),
      subheading("All changes", "These include pauses, trigger URLs and decisions on approvals."),
      changeTable(changes, { empty: empty("No changes are on record") }),
    ]),
  ];
}

/** @param {Api<"TaskRevision">} revision @param {Api<"Task"> | null} task */
function title({ revision, at, actor_name, action }, task) {
  const done = action === "task.rolled_back" ? "Rolled back" : "Saved";
  return [`Revision ${revision} `, revision === task?.revision && chip("good", "Current"), actor_name && h("small.muted", `${done} by ${actor_name}`), h("small.muted", date(at, { seconds: true }))];
}

/** @param {Api<"Task">} task @param {number} revision */
async function rollBack({ id, revision: expected_revision }, revision) {
  const done = await ask({
    title: `Roll back to revision ${revision}?`,
    action: "Roll back",
    fields: () => h("p.muted", "The task becomes what it was then, as a new revision. Its status and its group stay as they are."),
    submit: () => api.post("/api/build/scheduled-tasks/{id}/rollback", { id }, { revision, expected_revision }),
  });
  if (!done) return;
  for (const warning of done.answer.warnings) toast(warning, "warn");
  await revealPingURL(done.answer);
}
