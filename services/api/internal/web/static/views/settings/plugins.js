import { api, upload } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { sentence } from "../../lib/format.js";
import { ask, confirmed } from "../../ui/dialog.js";
import { files } from "../../ui/fields.js";
import { chip } from "../../ui/parts.js";
import { section } from "./section.js";

/** @type {Record<string, string>} */
const kinds = { host: "Built in", go: "Go", wasm: "WASM" };
/** @type {Record<string, Parameters<typeof chip>[0]>} */
const tones = { ready: "good", loading: "info", failed: "bad" };

function install() {
  const fields = [files("manifest", "Manifest", { accept: ".json" }), files("module", "Module", { accept: ".wasm", hint: "A plugin of the same name is upgraded." })];
  return ask({ title: "Install a WASM plugin", action: "Install" }, fields, (body) => upload("/api/admin/plugins", body));
}

/** @param {Visit} visit */
export function plugins({ signal }) {
  return section(() => api.get("/api/admin/plugins"), {
    title: "Plugins",
    lead: "They offer the handlers that tasks can call.",
    none: "No plugins",
    add: ["Install", install],
    liveUntil: signal,
    columns: [
      ["Name", (plugin) => [plugin.name, h("small.muted", kinds[plugin.kind], " ", plugin.manifest?.version)], "lead task"],
      ["Handlers", (plugin) => plugin.manifest?.handlers.map(({ name }) => name).join(", "), "wide muted bare"],
      ["Status", (plugin) => [chip(tones[plugin.status] ?? "plain", sentence(plugin.status)), plugin.error && h("small.muted", plugin.error)], "bare"],
    ],
    actions: ({ name, kind, status }) => [
      kind !== "host" && [status === "disabled" ? "Enable" : "Disable", () => api.patch("/api/admin/plugins/{name}", { name }, { enabled: status === "disabled" })],
      (kind === "wasm" || status === "gone") && ["Remove", () => confirmed("Remove", name, "The values that it stored go too. Its tasks stay, paused.", () => api.delete("/api/admin/plugins/{name}", { name }))],
    ],
  });
}
