import { h } from "../../lib/dom.js";
import { heading, tabLinks } from "../../ui/parts.js";
import { empty } from "../../ui/states.js";
import { channels } from "./channels.js";
import { groups } from "./groups.js";
import { apps, mcpServers } from "./integrations.js";
import { nodes } from "./nodes.js";
import { plugins } from "./plugins.js";
import { secrets } from "./secrets.js";
import { skills } from "./skills.js";
import { tokens } from "./tokens.js";
import { users } from "./users.js";

/** @type {View} */
export default async function settings(visit) {
  const admin = visit.me.role === "admin";
  /** @type {[id: string, name: string, draw: (visit: Visit) => Child, allowed: boolean][]} */
  const all = [
    ["tokens", "Tokens", tokens, true],
    ["channels", "Channels", channels, true],
    ["skills", "Skills", skills, true],
    ["secrets", "Secrets", secrets, true],
    ["groups", "Groups", groups, true],
    ["users", "Users", users, admin],
    ["apps", "Apps", apps, admin],
    ["mcp", "MCP servers", mcpServers, admin],
    ["plugins", "Plugins", plugins, visit.me.operator],
    ["nodes", "Nodes", nodes, visit.me.operator],
  ];
  const sections = all.filter(([, , , allowed]) => allowed);
  const current = visit.id || "tokens";
  const draw = sections.find(([id]) => id === current)?.[2];
  return [
    heading("Settings"),
    h(
      "div.settings",
      tabLinks("Settings", sections.map(([id, name]) => [`/settings/${id}`, name]), `/settings/${current}`),
      h("section", draw ? draw(visit) : empty("There is no such section", "Some are only for admins.")),
    ),
  ];
}
