import { address, api } from "../lib/api.js";
import { h } from "../lib/preact.js";
import { button } from "../ui/button.js";
import { reveal } from "../ui/dialog.js";
import { heading } from "../ui/parts.js";

/** The page that `belfry login` opens. @param {Visit} visit */
export default function Login({ me }) {
  const query = new URLSearchParams(location.search);
  const port = query.get("port") ?? "";
  async function allow() {
    const { code } = await api.post("/api/login-codes", {}, { challenge: query.get("challenge") ?? "" });
    // The code goes only to this machine, so a link from someone else gains them nothing.
    if (/^\d{1,5}$/.test(port)) location.replace(address(`http://127.0.0.1:${port}/callback`, { code, state: query.get("state") }));
    else await reveal("The code for your own terminal", code);
  }
  return h(
    "div",
    heading("Sign in the command line"),
    h(
      "div.card.padded.stack",
      h("p", "The command line will act as ", h("strong", me.name), " for up to 30 days. You can end that under Settings, Tokens."),
      h("p.muted", "Go on only if you have just run ", h("code", "belfry login"), " yourself, and never pass a code on to someone else."),
      h("div", button("Sign it in", allow, { class: "primary", "data-testid": "allow-login" })),
    ),
  );
}
