import { api } from "../lib/api.js";
import { ago, viewerZone } from "../lib/format.js";
import { useList } from "../lib/list.js";
import { h } from "../lib/preact.js";
import { navigate } from "../lib/router.js";
import { may, teamID } from "../lib/teams.js";
import { iconButton } from "../ui/button.js";
import { confirmed } from "../ui/dialog.js";
import { heading, link, runStatus } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { pagedTable } from "../ui/table.js";
import { Composer } from "./run/composer.js";
import { NoModelNotice } from "./starters.js";

export default function Sessions() {
  const list = useList((cursor) => api.get("/api/build/sessions", { cursor }), { every: 5000, inAddress: true });
  /** @param {Api<"Session">} session */
  const remove = ({ id, name }) => confirmed("Delete", name, "Its transcript and files go with it.", () => api.delete("/api/build/sessions/{id}", { id })).then(list.reload);
  return [
    heading("Sessions", teamID() ? "Conversations that the team's editors started. Every member can read them." : "Conversations that you started yourself."),
    h(
      "div.stack",
      h(NoModelNotice),
      may("editor") && h(Composer, {
        session: "",
        label: "Start a session",
        placeholder: "Ask the agent something, or try a prompt before you schedule it",
        send: async (message) => (await api.post("/api/build/sessions", {}, { ...message, timezone: viewerZone })).id,
        sent: (id) => navigate(`/sessions/${id}`),
      }),
      pagedTable(list, {
        columns: [
          ["Name", (session) => link(`/sessions/${session.id}`, { class: "primary-link name" }, session.name), "lead"],
          ["Last turn", (session) => session.turn_status && runStatus(session.turn_status), "tight bare"],
          ["Started", (session) => ago(session.created_at), "tight muted bare"],
          ["Actions", (session) => may("editor") && iconButton("trash", "Delete", () => remove(session)), "controls"],
        ],
        empty: empty("No sessions yet", "The transcripts of scheduled runs are on their tasks' pages."),
      }),
    ),
  ];
}
