import { api } from "../lib/api.js";
import { useLoad } from "../lib/load.js";
import { h } from "../lib/preact.js";
import { may } from "../lib/teams.js";
import { link } from "../ui/parts.js";
import { empty, notice } from "../ui/states.js";

/** The recipes that someone may use. One that runs a command is for operators. @param {Api<"User">} me */
async function recipesFor(me) {
  const { items } = await api.get("/api/build/recipes");
  return items.filter(({ task }) => me.operator || !task.inputs.some((input) => input.shell));
}

/** A recipe's task, without the values that are only examples. @param {string | null} name @returns {Promise<Partial<Api<"Task">>>} */
export async function starter(name) {
  const recipe = name && (await api.get("/api/build/recipes")).items.find((one) => one.name === name);
  if (!recipe) return {};
  for (const need of recipe.needs) {
    const [input, outer, inner] = need.split(".");
    const fields = /** @type {any} */ (recipe.task.inputs.find((one) => one.name === input));
    (inner ? fields[outer] : fields)[inner ?? outer] = "";
  }
  const { name: title, description, prompt, inputs, only_if_changed, notify, editor_mode, editor_payload } = recipe.task;
  return { name: title, description, prompt, inputs, only_if_changed, notify, editor_mode, editor_payload };
}

/** @param {{name: string}} recipe */
const starterPath = ({ name }) => `/tasks/new?starter=${name}`;

/** The recipes, in one line above an empty form. @param {{me: Api<"User">}} props */
export function StarterLinks({ me }) {
  const recipes = useLoad(() => recipesFor(me), []).data ?? [];
  return h("p.muted.recipes", "Or start from a recipe: ", recipes.map((recipe, i) => [i > 0 && " · ", link(starterPath(recipe), {}, recipe.task.name)]));
}

export function NoModelNotice() {
  const models = useLoad(() => api.get("/api/build/models"), []).data?.items;
  return (
    models?.every((model) => !model.available) &&
    notice("warn", "No model is set, so the built-in agent cannot run prompts yet. Start Belfry with ", h("code", "BELFRY_MODEL"), " and the vendor's API key.")
  );
}

/** What someone with no tasks sees. @param {{me: Api<"User">}} props */
export function Welcome({ me }) {
  const recipes = useLoad(() => recipesFor(me), []).data ?? [];
  if (!may("editor")) return empty("The team has no tasks yet");
  return empty(
    "Schedule your first task",
    "Belfry runs it on time, keeps the transcript, and rings the bell if it fails. Start from one of these, or write your own.",
    h("div.starters", recipes.map((recipe) => link(starterPath(recipe), { class: "card" }, h("strong", recipe.task.name), h("span", recipe.task.description)))),
    h(NoModelNotice),
  );
}
