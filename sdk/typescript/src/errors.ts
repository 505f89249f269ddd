import type { ErrorBody, NamedTask } from "./models.js";

/** The base of the SDK's own errors. */
export class BelfryError extends Error {
  override name = this.constructor.name;
}

/** No whole answer came. The call may still have taken effect. */
export class UnreachableError extends BelfryError {}

/** A webhook is not signed with the channel's secret, or its time is more than five minutes off. */
export class SignatureError extends BelfryError {}

/** An answer that is a refusal or a failure. Its message is the answer's `detail`. */
export class APIError extends BelfryError {
  readonly code: ErrorBody["error_code"];
  readonly field: string | undefined;
  readonly reason: string | undefined;
  readonly tasks: NamedTask[];
  readonly otherTasks: number;

  constructor(
    readonly status: number,
    body: ErrorBody,
    readonly retryAfter?: number,
  ) {
    super(body.detail);
    this.code = body.error_code;
    this.field = body.field;
    this.reason = body.reason;
    this.tasks = body.tasks ?? [];
    this.otherTasks = body.other_tasks ?? 0;
  }
}

/** The request is not valid, or is too large. `field` says where, if one field is at fault. */
export class InvalidInputError extends APIError {}
/** The token is missing, unknown, expired or revoked. */
export class UnauthenticatedError extends APIError {}
/** A role, a scope or a switch forbids the call. */
export class ForbiddenError extends APIError {}
/** It does not exist, or is someone else's. */
export class NotFoundError extends APIError {}
/** A name is taken, an edit is stale, a run has ended, or the like. */
export class ConflictError extends APIError {}
/** A rate or a quota is used up. `retryAfter` is in seconds. */
export class RateLimitedError extends APIError {}
/** Belfry cannot answer for now. */
export class UnavailableError extends APIError {}

const byStatus: Record<number, typeof APIError> = {
  400: InvalidInputError,
  401: UnauthenticatedError,
  403: ForbiddenError,
  404: NotFoundError,
  409: ConflictError,
  413: InvalidInputError,
  422: InvalidInputError,
  429: RateLimitedError,
  502: UnavailableError,
  503: UnavailableError,
  504: UnavailableError,
};

/** Returns the error for an answer, which may be a proxy's and not Belfry's. */
export async function refusal(answer: Response): Promise<APIError> {
  const Kind = byStatus[answer.status] ?? APIError;
  const sent = (await answer.json().catch(() => null)) as ErrorBody | null;
  const body: ErrorBody =
    typeof sent?.error_code === "string" && typeof sent.detail === "string"
      ? sent
      : { error_code: Kind === UnavailableError ? "UNAVAILABLE" : "INTERNAL", detail: `HTTP ${answer.status}, from something other than Belfry's API` };
  return new Kind(answer.status, body, Number(answer.headers.get("Retry-After")) || undefined);
}

/** Returns the error that ended a stream, whose own status was 200. */
export function interruption(body: ErrorBody): APIError {
  const statuses: Record<string, number> = { UNAUTHENTICATED: 401, FORBIDDEN: 403, NOT_FOUND: 404, RATE_LIMITED: 429, UNAVAILABLE: 503, TIMEOUT: 504 };
  const status = statuses[body.error_code] ?? 500;
  return new (byStatus[status] ?? APIError)(status, body);
}
