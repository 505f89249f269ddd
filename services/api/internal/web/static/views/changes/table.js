import { date, sentence } from "../../lib/format.js";
import { h } from "../../lib/preact.js";
import { chip, taskLink } from "../../ui/parts.js";
import { pagedTable } from "../../ui/table.js";
import { fieldChanges } from "./fields.js";

/** @type {Choices} */
export const changeKinds = {
  task: "Task",
  trigger: "Trigger URL",
  ping_url: "Ping URL",
  run: "Run",
  approval: "Approval",
  grant: "Grant",
  session: "Session",
  group: "Group",
  secret: "Secret",
  skill: "Skill",
  calendar: "Calendar",
  channel: "Channel",
  integration: "Integration",
  model: "Model",
  plugin: "Plugin",
  token: "Token",
  user: "User",
  team: "Team",
  member: "Member",
  tenant: "Tenant",
  settings: "Settings",
  key: "Key",
};

/** @param {Api<"Change">} change */
const action = ({ kind, action }) => `${changeKinds[kind] ?? sentence(kind)} ${action.split(".")[1].replaceAll("_", " ")}`;

/** @param {List<Api<"Change">>} list @param {{empty: Child, withSubject?: boolean}} options */
export function changeTable(list, { empty, withSubject }) {
  /** @param {Api<"Change">} change */
  const subject = ({ task_id, subject_name }) => subject_name && h("small", task_id ? taskLink(task_id, subject_name) : subject_name);
  return pagedTable(list, {
    columns: [
      ["Change", (change) => [action(change), withSubject && subject(change)], "lead task"],
      ["By", (change) => [change.actor_name, change.automatic && [" ", chip("plain", "Automatic")]], "actor bare"],
      ["When", (change) => date(change.at, { seconds: true }), "tight muted bare"],
      ["What changed", fieldChanges, "wide bare"],
    ],
    empty,
    row: (change) => ({ "data-action": change.action }),
  });
}
