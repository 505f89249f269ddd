import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { date } from "../../lib/format.js";
import { backLink, heading } from "../../ui/parts.js";
import { conversation } from "./conversation.js";
import runPage from "./run.js";

/** @type {View} */
export default async function sessionPage(visit) {
  const { id, signal } = visit;
  const session = await api.get("/api/build/sessions/{id}", { id });
  if (session.origin === "SCHEDULED") {
    const { run_id } = await api.get("/api/build/sessions/{session_id}/scheduled-run-context", { session_id: id });
    return runPage({ ...visit, id: run_id });
  }
  return h("div.narrow", backLink("/sessions", "Sessions"), heading(session.name, ["Started on ", date(session.created_at)]), conversation(id, signal));
}
