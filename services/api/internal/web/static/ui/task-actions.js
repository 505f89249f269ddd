import { api } from "../lib/api.js";
import { confirmed } from "./dialog.js";
import { chip, link } from "./parts.js";
import { toast } from "./states.js";

/** @param {Api<"Task">} task */
export function taskStatus({ status, pause_reason }) {
  if (status === "ACTIVE") return chip("good", { "data-testid": "task-status-active" }, "Active");
  return chip(pause_reason === "manual" ? "plain" : "warn", { "data-testid": "task-status-paused" }, "Paused");
}

/** @param {Api<"Task">} task */
export async function runNow({ id }) {
  const { run_id, status } = await api.post("/api/build/scheduled-tasks/{id}/run-now", { id });
  toast([status === "SKIPPED" ? "The run was skipped. " : "The run is queued. ", link(`/runs/${run_id}`, "Open it")]);
}

/** Pauses an active task, and resumes a paused one. @param {Api<"Task">} task */
export function switchTask({ id, status }) {
  return api.patch("/api/build/scheduled-tasks/{id}", { id }, { status: status === "ACTIVE" ? "PAUSED" : "ACTIVE" });
}

/** @param {Api<"Task">} task */
export function deleteTask({ id, name }) {
  return confirmed("Delete", name, "It will not run again. Its past runs stay readable.", () => api.delete("/api/build/scheduled-tasks/{id}", { id }));
}

/** A task that a plugin declares stays for as long as the plugin does. @param {Api<"Task">} task */
export const deletable = (task) => !task.declared_by || task.pause_reason === "plugin_unavailable";
