import { api } from "./lib/api.js";
import { startRouter } from "./lib/router.js";
import { frame } from "./ui/frame.js";
import { failure } from "./ui/states.js";
import { signIn } from "./views/sign-in.js";

/** @type {[RegExp, () => Promise<{default: View}>][]} */
const routes = [
  [/^\/tasks$/, () => import("./views/tasks.js")],
  [/^\/tasks\/new$/, () => import("./views/editor/editor.js")],
  [/^\/tasks\/([\w-]+)\/edit$/, () => import("./views/editor/editor.js")],
  [/^\/tasks\/([\w-]+)$/, () => import("./views/task.js")],
  [/^\/runs$/, () => import("./views/runs.js")],
  [/^\/runs\/([\w-]+)$/, () => import("./views/run/run.js")],
  [/^\/sessions$/, () => import("./views/sessions.js")],
  [/^\/sessions\/([\w-]+)$/, () => import("./views/run/session.js")],
  [/^\/approvals$/, () => import("./views/approvals.js")],
  [/^\/audit$/, () => import("./views/audit/history.js")],
  [/^\/audit\/files$/, () => import("./views/audit/files.js")],
  [/^\/settings(?:\/(\w+))?$/, () => import("./views/settings/settings.js")],
];

if (location.pathname === "/sign-in") {
  document.body.append(signIn());
} else {
  try {
    const me = await api.get("/api/me");
    startRouter(routes, frame(me), me);
  } catch (error) {
    document.body.append(failure(error, () => location.reload()));
  }
}
