import { request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { root } from "../lib/router.js";
import { text } from "../ui/fields.js";
import { form } from "../ui/form.js";
import { notice } from "../ui/states.js";

export function signIn() {
  const query = new URLSearchParams(location.search);
  const next = query.get("next");
  /** @param {Record<string, any>} body */
  async function submit(body) {
    const token = body.token?.trim() ?? "";
    if (!/^[!-~]+$/.test(token)) throw new Error("token: paste a token, which starts with bfy_");
    await request("/sign-in", { method: "POST", headers: { Authorization: `Bearer ${token}` } });
    location.replace(next?.startsWith(`${root}/`) ? next : `${root}/tasks`);
  }
  document.title = "Sign in · Belfry";
  return h(
    "main.sign-in",
    h("img", { src: "/static/icon.svg", alt: "", width: 44, height: 44 }),
    h("h1", "Sign in to Belfry"),
    h(
      "div.card.padded",
      form(
        submit,
        query.has("link") && notice("warn", "That link was already used, or has expired. Sign in with a token."),
        text("token", "API token", "", { type: "password", autocomplete: "current-password", autofocus: true, placeholder: "bfy_…", "data-testid": "token-input" }),
        h("button.primary", { "data-testid": "sign-in" }, "Sign in"),
      ),
    ),
    h("p.muted", "Ask your admin for a token. If you run Belfry, open the link that ", h("code", "belfry up"), " printed, or use the file ", h("code", "admin-token"), " in its data directory."),
  );
}
