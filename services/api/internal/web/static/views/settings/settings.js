import { h } from "../../lib/preact.js";
import { currentTeam } from "../../lib/teams.js";
import { heading, tabLinks } from "../../ui/parts.js";
import { empty } from "../../ui/states.js";
import { calendars } from "./calendars.js";
import { channels } from "./channels.js";
import { deployment } from "./deployment.js";
import { groups } from "./groups.js";
import { agents, apps, mcpServers } from "./integrations.js";
import { models } from "./models.js";
import { nodes } from "./nodes.js";
import { plugins } from "./plugins.js";
import { secrets } from "./secrets.js";
import { skills } from "./skills.js";
import { teams, tenantTasks } from "./teams.js";
import { tenants } from "./tenants.js";
import { tokens } from "./tokens.js";
import { users } from "./users.js";

/** @type {[id: string, name: string, draw: (me: Api<"User">) => Child, only?: "admin" | "operator"][]} */
const all = [
  ["tokens", "Tokens", () => tokens()],
  ["channels", "Channels", channels],
  ["skills", "Skills", skills],
  ["secrets", "Secrets", secrets],
  ["calendars", "Calendars", calendars],
  ["groups", "Groups", groups],
  ["teams", "Teams", teams],
  ["everyone", "Everyone's tasks", tenantTasks, "admin"],
  ["users", "Users", users, "admin"],
  ["apps", "Apps", apps, "admin"],
  ["mcp", "MCP servers", mcpServers, "admin"],
  ["agents", "Outside agents", agents, "operator"],
  ["models", "Models", models, "operator"],
  ["plugins", "Plugins", plugins, "operator"],
  ["nodes", "Nodes", nodes, "operator"],
  ["tenants", "Tenants", tenants, "admin"],
  ["deployment", "Deployment", deployment, "operator"],
];

/** @param {Visit} visit */
export default function Settings({ id, me }) {
  const sections = all.filter(([, , , only]) => !only || me.operator || only === me.role);
  const current = id || "tokens";
  const draw = sections.find(([own]) => own === current)?.[2];
  return [
    heading("Settings", currentTeam() && `The channels, skills, secrets, calendars and groups here are those of the team ${currentTeam()?.name}.`),
    h(
      "div.settings",
      tabLinks("Settings", sections.map(([own, name]) => [`/settings/${own}`, name]), `/settings/${current}`),
      h("section", draw ? draw(me) : empty("There is no such section", "Some are only for admins.")),
    ),
  ];
}
