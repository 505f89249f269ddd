import { api, everything } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { guard, navigate } from "../../lib/router.js";
import { byId, select, text } from "../../ui/fields.js";
import { changes, form, read } from "../../ui/form.js";
import { backLink, fold, heading, link } from "../../ui/parts.js";
import { reason, toast } from "../../ui/states.js";
import { runNow } from "../../ui/task-actions.js";
import { starters } from "../starters.js";
import { agentFolds, notifyFold, policyFolds } from "./policies.js";
import { scheduleFields } from "./schedule.js";
import { workFields } from "./work.js";

/** @typedef {Partial<Api<"Task">>} Draft */
/** @typedef {Awaited<ReturnType<typeof loadChoices>>} Choices */

async function loadChoices() {
  const [groups, models, handlers, integrations, secrets, channels] = await Promise.all([
    everything((page) => api.get("/api/build/groups", page)),
    api.get("/api/build/models"),
    api.get("/api/build/handlers"),
    everything((page) => api.get("/api/build/integrations", page)),
    everything((page) => api.get("/api/build/secrets", page)),
    // The notifier serves these, and a task can be edited while it is away.
    everything((page) => api.get("/api/channels", page)).catch(() => null),
  ]);
  return { groups, models: models.items, handlers: handlers.items, integrations, secrets, channels };
}

/** @type {View} */
export default async function editor({ id, query, me, signal }) {
  const [saved, choices] = await Promise.all([id ? api.get("/api/build/scheduled-tasks/{id}", { id }) : null, loadChoices()]);
  const task = /** @type {Draft} */ (saved ?? starters[Number(query.get("starter") ?? NaN)] ?? {});
  const work = workFields(task, choices, me);
  const schedule = scheduleFields(task);
  const forPrompts = h("div", agentFolds(task, choices));
  const showKind = () => (forPrompts.hidden = work.value() !== "prompt");
  work.node.addEventListener("input", showKind);
  showKind();
  // A second try, after an answer that was lost, must not make a second task.
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");

  /** @param {Record<string, any>} body @param {HTMLElement | null} submitter */
  async function save(body, submitter) {
    const andRun = submitter?.dataset.testid === "save-and-run-now";
    const timing = { editor_mode: schedule.mode(), editor_payload: body.editor_payload ?? {} };
    if (!body.name) throw new Error("name: is required");
    if (!body[work.value()]) throw new Error(`${work.value()}: is required`);
    if (!saved) {
      const created = await api.post("/api/build/scheduled-tasks", {}, { ...body, ...timing, run_immediately: andRun, idempotency_key: key });
      return navigate(`/tasks/${created.id}`);
    }
    // Only what was changed is sent, so the rest stays exactly as it was saved.
    const changed = changes(opened, body);
    if ("editor_payload" in changed) Object.assign(changed, timing, { dialect: body.dialect });
    if (Object.keys(changed).length) await api.patch("/api/build/scheduled-tasks/{id}", { id }, changed);
    if (andRun) await runNow(saved).catch((error) => toast(`Saved, but not run. ${reason(error)}`, "bad"));
    navigate(`/tasks/${id}`);
  }

  const back = saved ? `/tasks/${id}` : "/tasks";
  const node = form(
    save,
    h("section.card.padded.stack", text("name", "Name", task.name, { "data-first": !saved, placeholder: "Morning briefing", "data-testid": "task-name-input" }), work.node),
    h("section.card.padded.stack", h("h2", "Schedule"), schedule.node),
    h(
      "section.card.folds",
      fold("Description and group", "", text("description", "Description", task.description), select("group_id", "Group", { "": "None", ...byId(choices.groups) }, task.group_id, { hint: "Groups are made in Settings." })),
      notifyFold(task, choices),
      forPrompts,
      policyFolds(task),
    ),
    h(
      "div.actions.end.sticky",
      link(back, { class: "button quiet" }, "Cancel"),
      h("button", { "data-testid": "save-task" }, "Save"),
      h("button.primary", { "data-testid": "save-and-run-now" }, "Save and run now"),
    ),
  );
  const opened = read(node);
  guard(signal, () => {
    try {
      return Object.keys(changes(opened, read(node))).length > 0;
    } catch {
      return true;
    }
  });
  return h("div.narrow", backLink(back, saved ? "Back to the task" : "Tasks"), heading(saved ? "Edit task" : "New task"), node);
}
