import { api } from "../../lib/api.js";
import { ago, count, sentence } from "../../lib/format.js";
import { useList } from "../../lib/list.js";
import { h } from "../../lib/preact.js";
import { ask, confirmedRemoval, reveal, show } from "../../ui/dialog.js";
import { checkbox, select, text } from "../../ui/fields.js";
import { chip } from "../../ui/parts.js";
import { empty, toast } from "../../ui/states.js";
import { pagedTable } from "../../ui/table.js";
import { listPage } from "./section.js";

/** @type {Choices} */
const kinds = { webhook: "Webhook", slack: "Slack", email: "E-mail", telegram: "Telegram", discord: "Discord", teams: "Microsoft Teams", ntfy: "ntfy" };

/** @type {Choices} */
const destinations = {
  slack: "The URL of an incoming webhook.",
  telegram: "https://api.telegram.org/botTOKEN/sendMessage?chat_id=ID",
  discord: "The URL of a channel's webhook.",
  teams: "The URL of a workflow that starts with a webhook request.",
  ntfy: "The topic's URL, such as https://ntfy.sh/TOPIC.",
};

/** @param {Api<"Channel">} [saved] */
async function edit(saved) {
  const hidden = saved && saved.kind !== "email" && "Only its start is shown. To change it, type the whole URL.";
  const made = await ask({
    title: saved ? `Edit ${saved.name}` : "New channel",
    action: saved ? "Save" : "Add",
    saved,
    fields: (draft) => [
      text("name", "Name", { required: true }),
      !saved && select("kind", "Kind", kinds),
      text("destination", "URL or e-mail address", { required: true, spellcheck: false, hint: hidden || destinations[draft.get("kind")] }),
      checkbox("default", "Use it by default", { hint: "It hears the failures, approvals and recoveries of each task that names no channel." }),
    ],
    submit: (draft) => (saved ? api.patch("/api/channels/{id}", { id: saved.id }, draft.changes()) : api.post("/api/channels", {}, draft.body())),
  });
  if (made?.answer.secret) await reveal("The webhook's signing secret", made.answer.secret);
}

/** @param {Api<"Channel">} channel */
async function test({ id }) {
  const { status, last_error } = await api.post("/api/channels/{id}/test", { id });
  if (status === "DELIVERED") toast("The test message was delivered.");
  else toast(`The test message was not delivered: ${last_error}`, "bad");
}

/** @param {Api<"Channel">} channel */
function remove({ id, name }) {
  const consequences = { always: "The record of its deliveries goes with it.", toTasks: "These tasks will no longer report to it." };
  return confirmedRemoval("Remove", name, consequences, (params) => api.delete("/api/channels/{id}", { id, ...params }));
}

/** @param {Api<"Delivery">} delivery */
function outcome({ status, last_error }) {
  if (status === "DELIVERED") return chip("good", "Delivered");
  return [status === "FAILED" ? chip("bad", "Failed") : chip("warn", "Pending"), last_error && h("small.muted", sentence(last_error))];
}

/** @param {{id: string}} props */
function Deliveries({ id }) {
  return pagedTable(useList((cursor) => api.get("/api/channels/{channel_id}/deliveries", { channel_id: id, cursor, limit: 10 })), {
    columns: [
      ["Message", (delivery) => [delivery.title, h("small.muted", ago(delivery.created_at))], "lead"],
      ["Outcome", outcome, "wide bare"],
      ["Tried", (delivery) => [count(delivery.attempts, "time"), delivery.status === "PENDING" && delivery.next_attempt_at && h("small", h("span", "Next ", ago(delivery.next_attempt_at)))], "tight muted"],
    ],
    empty: empty("Nothing has been sent yet"),
  });
}

export function channels() {
  return listPage({
    title: "Channels",
    lead: "Where tasks report, beside the bell. Make one a default, or choose them in a task's editor.",
    owned: true,
    none: "No channels yet",
    load: (cursor) => api.get("/api/channels", { cursor }),
    live: true,
    add: ["New channel", () => edit()],
    columns: [
      ["Name", (channel) => [channel.name, " ", channel.default && chip("info", "Default"), h("small.muted", `${kinds[channel.kind]} · ${channel.destination}`)], "lead"],
      ["Last delivery", (channel) => (channel.last_delivery ? outcome(channel.last_delivery) : h("span.muted", "None yet")), "wide bare"],
    ],
    actions: (channel) => [
      ["Test", () => test(channel)],
      ["Deliveries", () => show(`Deliveries to ${channel.name}`, h(Deliveries, { id: channel.id })), true],
      ["Edit", () => edit(channel)],
      ["Remove", () => remove(channel)],
    ],
  });
}
