import { refusal, UnreachableError } from "./errors.js";

export interface ClientOptions {
  /** An API token. Only `callTrigger` needs none. */
  token?: string | undefined;
  /** A team's ID. Calls are then about that team's things. */
  team?: string | undefined;
  /** Takes the place of the global `fetch`. */
  fetch?: typeof fetch | undefined;
}

export interface CallOptions {
  /** Ends the call, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface IdempotentOptions extends CallOptions {
  /** A repeat with the same key makes nothing, and answers with what the first call made. */
  idempotencyKey?: string | undefined;
}

type Path = (string | number)[];
type Query = Record<string, string | number | boolean | Date | Record<string, string> | undefined>;

interface Parts extends IdempotentOptions {
  body?: unknown;
  query?: Query | undefined;
  form?: Record<string, object | undefined>;
}

/** How a call becomes an HTTP request. */
export class Transport {
  readonly #url: string;
  readonly #headers = new Headers();
  readonly #fetch: typeof fetch;

  /** Makes a client for the api at `url`. */
  constructor(url: string, options: ClientOptions = {}) {
    if (!/^https?:\/\//i.test(url)) throw new TypeError("the URL must start with http:// or https://");
    this.#url = url.replace(/\/$/, "");
    this.#fetch = options.fetch ?? fetch;
    if (options.token) this.#headers.set("Authorization", `Bearer ${options.token.trim()}`);
    if (options.team) this.#headers.set("Belfry-Team", options.team);
  }

  /** Returns a success, whose body has all arrived. */
  protected async call(method: string, path: Path, parts: Parts): Promise<Response> {
    const answer = await this.open(method, path, parts);
    return new Response(await reaching(answer.arrayBuffer(), parts.signal));
  }

  /** Returns a success, whose body is still to be read. */
  protected async open(method: string, path: Path, { body, query, form, idempotencyKey, signal }: Parts): Promise<Response> {
    const headers = new Headers(this.#headers);
    if (idempotencyKey) headers.set("Idempotency-Key", idempotencyKey);
    if (body !== undefined) headers.set("Content-Type", "application/json");
    const url = this.#url + join(path) + search(query ?? {});
    // A redirect could turn a POST into a GET, and so make a create look like a success.
    const request = new Request(url, { method, headers, body: form ? formData(form) : JSON.stringify(body), redirect: "manual" });
    const send = this.#fetch;
    const answer = await reaching(send(request, { signal: signal ?? null }), signal);
    if (!answer.ok) throw await refusal(answer);
    return answer;
  }
}

/** Rejects with an UnreachableError in place of the errors of a connection. */
export async function reaching<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  try {
    return await work;
  } catch (cause) {
    signal?.throwIfAborted();
    throw new UnreachableError("no answer from Belfry", { cause });
  }
}

export async function* pages<Page extends { next_cursor?: string }>(
  cursor: string | undefined,
  list: (cursor: string | undefined) => Promise<Page>,
): AsyncGenerator<Page> {
  do {
    const page = await list(cursor);
    yield page;
    cursor = page.next_cursor;
  } while (cursor);
}

function join(path: Path): string {
  // Such a path would be that of another route, such as a team's in place of its member's.
  const wrong = path.find((segment) => /^\.{0,2}$/.test(String(segment)));
  if (wrong !== undefined) throw new TypeError(`"${wrong}" is not an ID or a name`);
  return `/${path.map(encodeURIComponent).join("/")}`;
}

function search(query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, value]): [string, string][] => {
    if (value == null) return [];
    if (value instanceof Date) return [[name, value.toISOString()]];
    return typeof value === "object" ? Object.entries(value) : [[name, String(value)]];
  });
  return pairs.length > 0 ? `?${new URLSearchParams(pairs).toString()}` : "";
}

function formData(form: Record<string, object | undefined>): FormData {
  const data = new FormData();
  for (const [name, value] of Object.entries(form)) {
    for (const part of [value ?? []].flat()) {
      data.append(name, part instanceof Blob ? part : new Blob([JSON.stringify(part)], { type: "application/json" }));
    }
  }
  return data;
}
