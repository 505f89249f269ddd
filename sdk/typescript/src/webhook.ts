import * as standard from "standardwebhooks";

import { SignatureError } from "./errors.js";

/** A message to a webhook channel. */
export interface Webhook {
  /** `task.` and a topic, such as `task.failure`. */
  type: string;
  timestamp: string;
  data: {
    title: string;
    detail: string;
    task_id?: string;
    task_name?: string;
    run_id?: string;
    team_id?: string;
    url?: string;
    outputs?: { path: string; size: number; url?: string }[];
  };
}

/** Returns the message, or throws a SignatureError. `body` must be exactly as it was received. */
export function verifyWebhook(secret: string, body: string | Uint8Array, headers: Headers | Record<string, string | string[] | undefined>): Webhook {
  const given = headers instanceof Headers ? [...headers] : Object.entries(headers);
  try {
    return new standard.Webhook(secret).verify(body, Object.fromEntries(given.map(([name, value]) => [name, String(value ?? "")]))) as Webhook;
  } catch (cause) {
    throw cause instanceof standard.WebhookVerificationError ? new SignatureError(cause.message, { cause }) : cause;
  }
}
