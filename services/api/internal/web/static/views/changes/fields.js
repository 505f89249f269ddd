import { count } from "../../lib/format.js";
import { h } from "../../lib/preact.js";
import { diffLines, visible } from "../../ui/call.js";

/** How each field changed. @param {{fields: Api<"FieldChange">[], more_fields: number}} change */
export function fieldChanges({ fields, more_fields }) {
  return (
    fields.length > 0 &&
    h(
      "dl.changed",
      fields.map((field) => h("div", h("dt", visible(field.field)), h("dd", values(field)))),
      more_fields > 0 && h("div", h("dt", "and"), h("dd.muted", count(more_fields, "more field"))),
    )
  );
}

/** @param {Api<"FieldChange">} field */
function values({ before, after, diff, hidden }) {
  if (hidden) return h("span.muted", "Changed, and not shown");
  if (diff != null) return diffLines(diff.trimEnd());
  return [
    before != null && h("del", h("span.unseen", "from "), visible(before)),
    before != null && after != null && h("span.muted", { "aria-hidden": true }, " → "),
    after != null && h("ins", h("span.unseen", "to "), visible(after)),
  ];
}
