import { getFor, nullIf } from "../../lib/api.js";
import { myTeams } from "../../lib/teams.js";

/** @template T @typedef {T & {team?: Api<"Team">}} Owned Something of a team's, or without one the user's own. */

/** @param {Api<"Team">} [team] */
async function load(team) {
  const get = getFor(team?.id ?? "");
  const [overview, approvals] = await Promise.all([get("/api/build/overview"), get("/api/build/approvals")]);
  return { ...overview, approvals: approvals.items, team };
}

/** @typedef {Awaited<ReturnType<typeof load>>} Part */

/** Makes one overview of the user's own things and those of all their teams. */
export async function gather() {
  // The user may just have been taken out of a team.
  const [own, ...others] = await Promise.all([load(), ...myTeams.get().map((team) => load(team).catch(nullIf(404)))]);
  const parts = [own, ...others].filter((part) => part !== null);
  /** @template T @param {(part: Part) => T[]} list @returns {Owned<T>[]} */
  const all = (list) => parts.flatMap((part) => list(part).map((item) => ({ ...item, team: part.team })));
  return {
    now: own.now,
    approvals: all((part) => part.approvals),
    failing: all((part) => part.failing).sort((a, b) => b.failure_streak - a.failure_streak),
    not_run: all((part) => part.not_run),
    undelivered: all((part) => part.undelivered),
    latest_results: all((part) => part.latest_results).sort((a, b) => Date.parse(b.finished_at) - Date.parse(a.finished_at)).slice(0, 10),
    timeline: all((part) => part.timeline),
    timelineIsCut: parts.some((part) => part.timeline.length === 50),
    spend: all((part) => part.spend).sort((a, b) => b.month_usd - a.month_usd),
  };
}

/** @typedef {Awaited<ReturnType<typeof gather>>} Gathered */
