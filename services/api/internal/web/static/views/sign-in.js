import { address, invalid, request } from "../lib/api.js";
import { useDraft } from "../lib/draft.js";
import { useLoad } from "../lib/load.js";
import { h } from "../lib/preact.js";
import { root } from "../lib/router.js";
import { text } from "../ui/fields.js";
import { Form } from "../ui/form.js";
import { heading } from "../ui/parts.js";
import { notice } from "../ui/states.js";

/** Why a single sign-on failed, by the name that the server gives. @type {Choices} */
const failures = {
  unreachable: "Belfry could not reach your provider. Try again in a moment.",
  state: "That sign-in was begun in another tab or browser, or took too long. Try again.",
  declined: "Your provider did not sign you in.",
  unverified: "Belfry could not verify your provider's answer. The server's log says why.",
  not_admitted: "Your account has not been given access to Belfry. Ask an admin.",
  deactivated: "Your user has been deactivated. Ask an admin.",
  failed: "The sign-in failed. The server's log says why.",
};

export function SignIn() {
  const draft = useDraft();
  const query = new URLSearchParams(location.search);
  const next = query.get("next");
  const failure = query.get("sso") ?? "";
  /** @type {string | undefined} */
  const sso = useLoad(() => request("/sign-in/options", {}), []).data?.sso_url;
  async function submit() {
    const token = draft.get("token")?.trim() ?? "";
    if (!/^[!-~]+$/.test(token)) throw invalid("token", "paste a token, which starts with bfy_");
    await request("/sign-in", { method: "POST", headers: { Authorization: `Bearer ${token}` } });
    location.replace(next?.startsWith(`${root}/`) ? next : `${root}/tasks`);
  }
  return h(
    "main.sign-in",
    h("img", { src: "/static/icon.svg", alt: "", width: 44, height: 44 }),
    heading("Sign in to Belfry"),
    Object.hasOwn(failures, failure) && notice("warn", failures[failure]),
    sso && h("a.button.primary", { href: address(sso, { next }), "data-testid": "single-sign-on" }, "Continue with single sign-on"),
    h(
      "div.card.padded",
      { key: "token" },
      h(
        Form,
        { draft, submit, buttons: h("button", { class: sso ? undefined : "primary", "data-testid": "sign-in" }, "Sign in") },
        query.has("link") && notice("warn", "That link was already used, or has expired. Sign in with a token."),
        text("token", "API token", { type: "password", autocomplete: "current-password", autofocus: true, placeholder: "bfy_…", "data-testid": "token-input" }),
      ),
    ),
    h("p.muted", sso ? "A token is for those who have no account at the provider." : "Ask your admin for a token.", " If you run Belfry, open the link that ", h("code", "belfry up"), " printed, or use the file ", h("code", "admin-token"), " in its data directory."),
  );
}
