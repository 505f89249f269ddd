export { Client } from "./client.js";
export {
  APIError,
  BelfryError,
  ConflictError,
  ForbiddenError,
  InvalidInputError,
  NotFoundError,
  RateLimitedError,
  SignatureError,
  UnauthenticatedError,
  UnavailableError,
  UnreachableError,
} from "./errors.js";
export type * from "./models.js";
export { monitor, type MonitorOptions } from "./monitor.js";
export type { CallOptions, ClientOptions, IdempotentOptions } from "./transport.js";
export { verifyWebhook, type Webhook } from "./webhook.js";
