import { api } from "../../lib/api.js";
import { h } from "../../lib/preact.js";
import { ask } from "../../ui/dialog.js";
import { columns, number, text } from "../../ui/fields.js";
import { chip } from "../../ui/parts.js";
import { checkNewName, listPage } from "./section.js";

/** @param {Api<"Model">} [saved] */
function edit(saved) {
  return ask({
    title: saved ? `Edit ${saved.name}` : "Price another model",
    action: "Save",
    saved,
    fields(draft) {
      // Half of a price would count the other half as free.
      const priced = ["input", "output", "cached_input"].some((part) => String(draft.get(`price.${part}`) ?? "") !== "");
      return [
        !saved && text("name", "Name", { required: true, placeholder: "openai/NAME", hint: "As in BELFRY_MODEL." }),
        h("p.muted", `Prices are in US dollars for a million tokens. Without one, ${saved?.list_price ? "the list price counts" : "costs are not counted and no budget can limit money"}.`),
        columns(
          number("price.input", "Input", { step: "any", required: priced }),
          number("price.output", "Output", { step: "any", required: priced }),
          number("price.cached_input", "Cached input", { step: "any", placeholder: "As input" }),
        ),
        number("context_tokens", "Tokens that it takes in", { placeholder: "128000" }),
      ];
    },
    async submit(draft) {
      const { name = saved?.name, ...body } = draft.body();
      if (!saved) checkNewName(name, (await api.get("/api/build/models")).items);
      return api.put("/api/admin/models", {}, { name, ...body });
    },
  });
}

/** @param {Api<"Model">} model */
function priceWords(model) {
  const price = model.price ?? model.list_price;
  if (!price) return "No price";
  return `$${price.input} in, $${price.output} out${model.price ? "" : ` (list price of ${model.list_price_date})`}`;
}

export function models() {
  return listPage({
    title: "Models",
    lead: ["Executors get their models from ", h("code", "BELFRY_MODEL"), ". Well-known ones come with a list price, and a price that is set here replaces it."],
    none: "No executor has a model yet",
    load: () => api.get("/api/build/models"),
    add: ["Price another", () => edit()],
    columns: [
      ["Name", (model) => [h("span.mono", model.name), " ", model.is_default && chip("info", "Default")], "lead"],
      ["Status", (model) => (model.available ? chip("good", "Available") : chip("plain", "No executor has it")), "tight bare"],
      ["A million tokens", priceWords, "tight muted"],
      ["Context", (model) => model.context_tokens?.toLocaleString() ?? "Default", "tight muted"],
    ],
    actions: (model) => [["Edit", () => edit(model)]],
  });
}
