import { teamID } from "./teams.js";

/** A refusal, or the lack of an answer. A form shows one that has a field beside that field. */
export class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no answer.
   * @param {{detail: string, field?: string, reason?: string, tasks?: {id: string, name: string}[], other_tasks?: number}} body
   */
  constructor(status, { detail, field = "", reason = detail, tasks = [], other_tasks = 0 }) {
    super(detail);
    this.status = status;
    this.field = field;
    this.reason = reason;
    this.tasks = tasks;
    this.otherTasks = other_tasks;
    /** Whether the same request may work later. It may also have worked this time. */
    this.passing = status === 0 || status === 429 || status >= 500;
  }
}

/** Refuses what was typed, as the server would. @param {string} field @param {string} reason */
export const invalid = (field, reason) => new ApiError(422, { detail: `${field}: ${reason}`, field, reason });

/** Makes an answer with this status count as null. @param {number} status */
export const nullIf = (status) => (/** @type {unknown} */ error) => (error instanceof ApiError && error.status === status ? null : Promise.reject(error));

/** An idempotency key. `crypto.randomUUID` would need HTTPS. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Fills a route's {names} from params. The other params that are set become its query. @param {string} route @param {Params} params */
export function address(route, params = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) {
    if (route.includes(`{${name}}`)) route = route.replace(`{${name}}`, encodeURIComponent(String(value)));
    else if (value) query.set(name, String(value));
  }
  return query.size ? `${route}?${query}` : route;
}

/** @param {string} url @param {RequestInit} init @param {string} team Whose things it is about. @returns {Promise<any>} */
export async function request(url, init, team = teamID()) {
  const unanswered = () => Promise.reject(new ApiError(0, { detail: "Belfry did not answer. Check your connection." }));
  const response = await fetch(url, { ...init, headers: { ...init.headers, ...(team && { "Belfry-Team": encodeURIComponent(team) }) } }).catch(unanswered);
  if (response.ok) return response.status === 204 ? undefined : response.json().catch(unanswered);
  if (response.status === 401 && location.pathname !== "/sign-in") {
    location.assign(address("/sign-in", { next: location.pathname + location.search }));
  }
  const answer = await response.json().catch(() => ({}));
  throw new ApiError(response.status, { detail: `The server answered ${response.status}.`, ...answer });
}

/**
 * @template {string} Method
 * @param {Method} method
 * @param {string} [team]
 * @returns {<P extends Route<Method>>(route: P, params?: Params, body?: object) => Promise<Answer<P, Method>>}
 */
function caller(method, team) {
  return (route, params, body) => request(address(route, params), { method: method.toUpperCase(), body: JSON.stringify(body) }, team);
}

/** The REST API, with routes and answers as the OpenAPI file has them. */
export const api = { get: caller("get"), post: caller("post"), put: caller("put"), patch: caller("patch"), delete: caller("delete") };

/** `api.get` for a team, or with "" for the user's own things, whichever is on show. @param {string} team */
export const getFor = (team) => caller("get", team);

/** Posts files as a multipart form. @param {string} url @param {Record<string, Blob[]>} parts */
export function upload(url, parts) {
  const body = new FormData();
  for (const [name, blobs] of Object.entries(parts)) for (const blob of blobs) body.append(name, blob);
  return request(url, { method: "POST", body });
}

/**
 * Reads a short list to its end.
 * @template {Route<"get">} P
 * @param {P} route @param {Params} [params]
 * @returns {Promise<Answer<P, "get"> extends Listed<infer Item> ? Item[] : never>}
 */
export async function everything(route, params) {
  /** @type {any} */
  const items = [];
  let cursor;
  do {
    const page = await request(address(route, { ...params, cursor, limit: 100 }), {});
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}
