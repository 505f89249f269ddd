const dayNames = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

/** @type {Record<string, string>} */
const shorthands = { "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *" };

/**
 * The time of day and the weekdays that an expression names, where it does. They only fill in a form: the server says what is valid.
 * @param {string} expression
 * @returns {{time?: string, weekdays?: number[]}}
 */
export function dailyParts(expression) {
  const written = expression.trim().toLowerCase();
  if (written.startsWith("@at")) return { time: /[t ](\d\d?:\d\d)(:\d\d)?$/.exec(written)?.[1].padStart(5, "0") };
  const fields = (written.startsWith("@") ? (shorthands[written] ?? "") : written).split(/\s+/);
  if (fields.length !== 5 && fields.length !== 6) return {};
  const [minute, hour, , , days] = fields.slice(-5);
  const time = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  return { time: /^([01]\d|2[0-3]):[0-5]\d$/.test(time) ? time : undefined, weekdays: days.split(",").flatMap(weekdaysOf) };
}

/** @param {string} term Such as 5, fri-mon, 1-5/2 or 1#2. */
function weekdaysOf(term) {
  const [, from, to, step] = /^([0-7*?]|[a-z]{3,})(?:-([0-7]|[a-z]{3,}))?(?:\/([1-7]))?$/.exec(term.replace(/(l|#\d)$/, "")) ?? [];
  const every = from === "*" || from === "?";
  if (!from || (every && !step)) return [];
  const number = (/** @type {string} */ day) => (day.length === 1 ? Number(day) : dayNames.indexOf(day.slice(0, 3)));
  const first = every ? 0 : number(from);
  const last = to ? number(to) : Math.max(first, step ? 6 : 0);
  if (first < 0 || last < 0) return [];
  const days = [];
  for (let day = first; day <= (last < first ? last + 7 : last); day += Number(step ?? 1)) days.push(day % 7);
  return days;
}
