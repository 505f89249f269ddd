import { api } from "../../lib/api.js";
import { useDraft } from "../../lib/draft.js";
import { useLoad } from "../../lib/load.js";
import { h } from "../../lib/preact.js";
import { useLeaveGuard } from "../../lib/router.js";
import { checkbox, halves, lines, number, select } from "../../ui/fields.js";
import { Form } from "../../ui/form.js";
import { subheading } from "../../ui/parts.js";
import { toast, whenLoaded } from "../../ui/states.js";

const route = "/api/admin/settings";
const levels = { "": "As each was started", debug: "debug", info: "info", warn: "warn", error: "error" };

const fields = () => [
  checkbox("enabled", "Tasks run", { hint: "Off skips the slots of every user in every tenant." }),
  checkbox("shell_enabled", "Operators may save and run commands"),
  checkbox("allow_private_webhooks", "Channels may post to loopback and private addresses"),
  lines("private_hosts", "Private hosts that tasks may reach", { placeholder: "wiki.internal:443", hint: "One host:port on each line. They are open to every tenant." }),
  halves(
    number("retention.days", "Days to keep runs", { required: true, fallback: 0, hint: "For tasks that set none. 0 is no bound." }),
    number("retention.count", "Runs to keep of each task", { required: true, fallback: 0, hint: "0 is no bound." }),
    number("workspace_retention_hours", "Hours to keep a finished run's folder", { required: true }),
    select("executor_log_level", "Executors' log level", levels),
  ),
];

export const deployment = () => [subheading("Deployment", "These hold for every tenant, and take effect at once."), h(Deployment)];

function Deployment() {
  return whenLoaded(useLoad(() => api.get(route), []), (saved) => h(DeploymentForm, { saved }));
}

/** @param {{saved: Api<"Settings">}} props */
function DeploymentForm({ saved }) {
  const draft = useDraft(saved);
  useLeaveGuard(() => draft.dirty());
  async function submit() {
    draft.rebase(await api.patch(route, {}, draft.changes()));
    toast("Saved.");
  }
  return h("div.card.padded", h(Form, { draft, submit, buttons: h("div.actions.end", h("button.primary", "Save")) }, fields()));
}
