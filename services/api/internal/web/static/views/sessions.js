import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, viewerZone } from "../lib/format.js";
import { navigate } from "../lib/router.js";
import { confirmed } from "../ui/dialog.js";
import { heading, iconButton, link, runStatus } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { table } from "../ui/table.js";
import { composer } from "./run/composer.js";
import { noModelNotice } from "./starters.js";

/** @type {View} */
export default async function sessions({ signal }) {
  const models = await api.get("/api/build/models");
  const start = composer("Start a session", "Ask the agent something, or try a prompt before you schedule it", async (content) => {
    const session = await api.post("/api/build/sessions", {}, { content, timezone: viewerZone });
    navigate(`/sessions/${session.id}`);
  });
  /** @param {Api<"Session">} session @returns {Promise<void>} */
  const remove = ({ id, name }) => confirmed("Delete", name, "Its transcript and files go with it.", () => api.delete("/api/build/sessions/{id}", { id })).then(list.reload);
  const list = table((cursor) => api.get("/api/build/sessions", { cursor }), {
    columns: [
      ["Name", (session) => link(`/sessions/${session.id}`, { class: "primary-link name" }, session.name), "lead"],
      ["Last turn", (session) => session.turn_status && runStatus(session.turn_status), "tight bare"],
      ["Started", (session) => ago(session.created_at), "tight muted bare"],
      ["Actions", (session) => iconButton("trash", "Delete", () => remove(session)), "controls"],
    ],
    empty: () => empty("No sessions yet", "The transcripts of scheduled runs are on their tasks' pages."),
    live: { signal, interval: 5000 },
  });
  return [heading("Sessions", "Conversations that you started yourself."), h("div.stack", noModelNotice(models.items), start.node, list.node)];
}
