import { api, ApiError, everything, newKey } from "../../lib/api.js";
import { useDraft } from "../../lib/draft.js";
import { useLoad } from "../../lib/load.js";
import { h, useLayoutEffect, useRef } from "../../lib/preact.js";
import { asLeft, navigate, place, useLeaveGuard } from "../../lib/router.js";
import { teamID } from "../../lib/teams.js";
import { text } from "../../ui/fields.js";
import { Form } from "../../ui/form.js";
import { backLink, heading, link } from "../../ui/parts.js";
import { reason, toast, whenLoaded } from "../../ui/states.js";
import { revealPingURL, runNow } from "../../ui/task-actions.js";
import { starter, StarterLinks } from "../starters.js";
import { chainFold } from "./chain.js";
import { defaultTimeout, settingFolds } from "./folds.js";
import { inputFields } from "./inputs.js";
import { aboutTab, scheduleChanged, scheduleFields, scheduleOf, scheduleState, usePreview } from "./schedule.js";
import { workFields } from "./work.js";

/** An admin is also shown those that are only for other teams. @param {Api<"Integration">} integration */
const usable = ({ team_ids }) => !team_ids.length || team_ids.includes(teamID());

/** @typedef {Awaited<ReturnType<typeof loadCatalog>>} Catalog What a task can name. */

const taskRoute = "/api/build/scheduled-tasks/{id}";

async function loadCatalog() {
  const [groups, models, handlers, integrations, secrets, calendars, channels] = await Promise.all([
    everything("/api/build/groups"),
    api.get("/api/build/models"),
    api.get("/api/build/handlers"),
    everything("/api/build/integrations"),
    everything("/api/build/secrets"),
    everything("/api/build/calendars"),
    // The notifier serves these, and a task can be edited while it is away.
    everything("/api/channels").catch(() => null),
  ]);
  return { groups, models: models.items, handlers: handlers.items, integrations: integrations.filter(usable), secrets, calendars, channels };
}

/** A task as the form has it. A value that only follows from another is left empty, since it changes with that other. @param {Partial<Api<"Task">>} task */
function formState(task) {
  const kind = task.kind ?? "prompt";
  const { ui, ...schedule } = scheduleState(task);
  return { ...task, ...schedule, timeout_seconds: task.timeout_seconds === defaultTimeout(kind) ? null : task.timeout_seconds, ui: { kind, ...ui } };
}

/** @param {Visit} visit */
export default function EditorPage({ id, me }) {
  const recipe = place.get().query.get("starter");
  const loaded = useLoad(() => Promise.all([id ? api.get(taskRoute, { id }) : starter(recipe), loadCatalog()]), [recipe]);
  return whenLoaded(loaded, ([task, catalog]) => h(Editor, { key: task.name, id, me, catalog, task }));
}

/** @param {Visit & {task: Partial<Api<"Task">>, catalog: Catalog}} props */
function Editor({ id, me, task, catalog }) {
  const draft = useDraft(formState(task));
  const preview = usePreview(draft);
  // A second try, after an answer that was lost, must not make a second task or a second run.
  const key = useRef(newKey()).current;
  useLeaveGuard(() => draft.dirty());
  // The page takes the focus first, as on every visit.
  useLayoutEffect(() => void (!id && queueMicrotask(() => document.querySelector("input")?.focus())), []);

  /** @param {HTMLElement | null} submitter */
  async function submit(submitter) {
    const andRun = submitter?.dataset.testid === "save-and-run-now";
    // This reads every field, so that one which is wrong stops the save even if it is not among the changes.
    const whole = { ...draft.body(), ...scheduleOf(draft) };
    // A recipe's topics have no field while there is no channel.
    if (!id) return navigate(`/tasks/${await create({ notify: task.notify, ...whole }, andRun, key)}`);
    await update(id, draft);
    if (andRun) await api.get(taskRoute, { id }).then((saved) => runNow(saved, key)).catch((error) => toast(`Saved, but not run. ${reason(error)}`, "bad"));
    navigate(`/tasks/${id}`);
  }

  const back = id ? `/tasks/${id}` : "/tasks";
  const runsHere = draft.get("ui.kind") !== "monitor";
  const buttons = h(
    "div.actions.end.sticky",
    link(asLeft(back), { class: "button quiet" }, "Cancel"),
    h("button", { class: runsHere ? "" : "primary", "data-testid": "save-task" }, "Save"),
    runsHere && h("button.primary", { "data-testid": "save-and-run-now" }, "Save and run now"),
  );
  return h(
    "div.narrow",
    backLink(back, id ? "Back to the task" : "Tasks"),
    heading(id ? "Edit task" : "New task"),
    !task.name && h(StarterLinks, { me }),
    h(
      Form,
      { draft, submit: (submitter) => submit(submitter).catch((error) => Promise.reject(aboutTab(error, draft))), buttons, problem: preview.error },
      h("div.card.padded.stack", text("name", "Name", { required: true, placeholder: "Morning briefing", "data-testid": "task-name-input" }), workFields(draft, catalog, me)),
      runsHere && h("div.card.padded.stack", inputFields(draft, catalog, me)),
      h("section.card.padded.stack", h("h2", "Schedule"), scheduleFields(draft, preview, catalog.calendars)),
      h("div.card.folds", runsHere && chainFold(draft), settingFolds(draft, catalog)),
    ),
  );
}

/** @param {object} task @param {boolean} andRun @param {string} key @returns {Promise<string>} The task's ID. */
async function create(task, andRun, key) {
  try {
    return (await api.post("/api/build/scheduled-tasks", {}, { ...task, run_immediately: andRun, idempotency_key: key }).then(revealPingURL)).id;
  } catch (error) {
    if (!(error instanceof ApiError && error.tasks.length)) throw error;
    // An earlier Save made the task, though its answer never came, and the form has changed since.
    const { id } = error.tasks[0];
    const saved = await api.patch(taskRoute, { id }, task);
    if (andRun && !saved.last_run) await runNow(saved, key);
    toast("Your earlier Save had already made this task. It now has your later changes too.");
    return id;
  }
}

/** Sends only what was changed, and only to the revision that it was changed from. @param {string} id @param {Draft} draft */
async function update(id, draft) {
  // Another kind of work is sent whole, since it may have nothing but defaults.
  const work = draft.changed("ui.kind") && draft.body((path) => path.split(".")[0] === draft.get("ui.kind"));
  const changes = { ...draft.changes(), ...work, ...(scheduleChanged(draft) && scheduleOf(draft)) };
  if (!Object.keys(changes).length) return;
  try {
    await api.patch(taskRoute, { id }, { ...changes, expected_revision: draft.saved.revision }).then(revealPingURL);
  } catch (error) {
    if (!(error instanceof ApiError && error.field === "expected_revision")) throw error;
    const clashes = draft.rebase(formState(await api.get(taskRoute, { id })));
    const both = clashes.length ? ` You both changed ${clashes.map((label) => `“${label}”`).join(" and ")}, where yours would replace theirs.` : "";
    throw new Error(`Not saved, because the task was changed elsewhere while you edited it. The form now shows that version with your edits.${both} Check it, and save again.`, { cause: error });
  }
}
