import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ago, count } from "../../lib/format.js";
import { ask, confirmed, dialog, reveal } from "../../ui/dialog.js";
import { select, text } from "../../ui/fields.js";
import { button, chip } from "../../ui/parts.js";
import { empty, toast } from "../../ui/states.js";
import { table } from "../../ui/table.js";
import { section } from "./section.js";

/** @type {Record<string, string>} */
const kinds = { webhook: "Webhook", slack: "Slack", email: "E-mail" };

async function add() {
  const fields = [
    text("name", "Name"),
    select("kind", "Kind", kinds),
    text("destination", "URL or e-mail address", "", { spellcheck: "false", hint: "For Slack, the URL of an incoming webhook." }),
  ];
  const made = await ask({ title: "New channel", action: "Add" }, fields, (body) => api.post("/api/channels", {}, body));
  if (made?.answer.secret) await reveal("The webhook's signing secret", made.answer.secret);
}

/** @param {Api<"Channel">} channel */
async function test({ id }) {
  const { status, last_error } = await api.post("/api/channels/{id}/test", { id });
  if (status === "DELIVERED") toast("The test message was delivered.");
  else toast(`The test message was not delivered: ${last_error}`, "bad");
}

/** @param {Api<"Delivery">} delivery */
function outcome({ status, last_error }) {
  if (status === "DELIVERED") return chip("good", "Delivered");
  return [status === "FAILED" ? chip("bad", "Failed") : chip("warn", "Pending"), last_error && h("small.muted", last_error)];
}

/** @param {Api<"Channel">} channel */
function deliveries({ id, name }) {
  const list = table((cursor) => api.get("/api/channels/{channel_id}/deliveries", { channel_id: id, cursor, limit: 10 }), {
    columns: [
      ["Message", (delivery) => [delivery.title, h("small.muted", ago(delivery.created_at))], "lead"],
      ["Outcome", outcome, "wide bare"],
      ["Tried", (delivery) => [count(delivery.attempts, "time"), delivery.status === "PENDING" && delivery.next_attempt_at && h("small", "Next ", ago(delivery.next_attempt_at))], "tight muted"],
    ],
    empty: () => empty("Nothing has been sent yet"),
  });
  return dialog(`Deliveries to ${name}`, (close) => h("div.stack.broad", list.node, h("div.actions.end", button("Close", close))));
}

/** @param {Visit} visit */
export function channels({ signal }) {
  return section((cursor) => api.get("/api/channels", { cursor }), {
    title: "Channels",
    lead: "Where tasks report, beside the bell. Choose them in a task's editor.",
    none: "No channels yet",
    add: ["New channel", add],
    liveUntil: signal,
    columns: [
      ["Name", (channel) => [channel.name, h("small.muted", `${kinds[channel.kind]} · ${channel.destination}`)], "lead"],
      ["Last delivery", (channel) => (channel.last_delivery ? outcome(channel.last_delivery) : h("span.muted", "None yet")), "wide bare"],
    ],
    actions: (channel) => [
      ["Test", () => test(channel)],
      ["Deliveries", () => deliveries(channel)],
      ["Remove", () => confirmed("Remove", channel.name, "Tasks that name it go on without it.", () => api.delete("/api/channels/{id}", { id: channel.id }))],
    ],
  });
}
