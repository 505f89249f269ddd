import { readable, readExactly } from "../../lib/json.js";
import { markdown } from "../../lib/markdown.js";
import { h, useLayoutEffect, useMemo, useState } from "../../lib/preact.js";
import { callGist, callInput, callParts } from "../../ui/call.js";
import { icon } from "../../ui/icons.js";

/** @typedef {import("./stream.js").Entry} Entry */

/** The notice that starts so can be long, and is folded. */
const inputsOpening = "Belfry has gathered this run's inputs.";

/** What an agent reported, if this entry is its call of `finish`. @param {Entry} entry @returns {string | undefined} */
export function reportOf({ type, tool_call: call, result }) {
  const summary = type === "tool_call" && call.name === "finish" && !result?.is_error && readExactly(call.input)?.summary;
  return typeof summary === "string" ? summary : undefined;
}

/**
 * @param {object} props
 * @param {Entry[]} props.entries
 * @param {Api<"Approval">[]} props.rejections
 * @param {string} [props.shown] A result that the page already has, further up.
 */
export function Transcript({ entries, rejections, shown = "" }) {
  // It is measured before the new entries are in the page.
  const atEnd = scrollY > 0 && innerHeight + scrollY > document.documentElement.scrollHeight - 80;
  useLayoutEffect(() => void (atEnd && scrollTo(0, document.documentElement.scrollHeight)), [entries]);
  const rejected = new Map(rejections.map((approval) => [approval.call_id, approval]));
  return h(
    "div.transcript",
    { role: "log", "aria-label": "Transcript", "data-testid": "transcript" },
    entries.map((entry) => h(Line, { key: entry.seq, entry, shown, rejection: entry.type === "tool_result" ? rejected.get(entry.tool_call.id) : undefined })),
  );
}

/** @param {{entry: Entry, shown: string, rejection?: Api<"Approval">}} props */
function Line({ entry, shown, rejection }) {
  return useMemo(() => {
    const { type, role, content } = entry;
    const report = reportOf(entry);
    if (report !== undefined && !shown.includes(report.trim())) return h("div.message.assistant", markdown(report));
    if (type === "tool_call") return h(ToolCall, { entry });
    if (type === "tool_result") return rejection && h("p.rejection.verbatim", icon("FAILED"), h("span", h("strong", `${rejection.decided_by_name || "The owner"} rejected the call to ${rejection.tool}. `), rejection.reason));
    if (type === "notice" && content.startsWith(inputsOpening)) {
      return h("details.tool", h("summary", h("strong", "Inputs"), h("span.muted", "As the agent was shown them")), h("div.stack", callParts([["inputs", content]])));
    }
    if (type !== "text") return h("p.aside.verbatim", content || "The model's answer broke off, and it was asked again.");
    return role === "assistant" ? h("div.message.assistant", markdown(content)) : h("div.message.user.verbatim", content);
  }, [entry, shown, rejection?.id]);
}

/** A folded call. What is inside is drawn when it is opened. @param {{entry: Entry}} props */
function ToolCall({ entry: { tool_call: call, result } }) {
  const [open, setOpen] = useState(false);
  const gist = call.name === "finish" ? readExactly(call.input)?.outcome : callGist(call.name, call.input);
  return h(
    "details.tool",
    { onToggle: (event) => setOpen(event.currentTarget.open) },
    h("summary", h("span", icon(result ? (result.is_error ? "FAILED" : "SUCCEEDED") : "QUEUED"), result?.is_error && h("span.unseen", "Failed:")), h("strong", call.name), h("span.mono.muted", typeof gist === "string" && gist)),
    open && h("div.stack", callInput(call.name, call.input), result && callParts([[result.is_error ? "error" : "result", readable(result.content) || "(nothing)"]])),
  );
}
