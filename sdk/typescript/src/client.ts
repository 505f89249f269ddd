import type { EventSourceMessage } from "eventsource-parser";
import { EventSourceParserStream } from "eventsource-parser/stream";

import { interruption, RateLimitedError, UnavailableError, UnreachableError } from "./errors.js";
import { Methods } from "./methods.js";
import type { ErrorBody, Message, Run } from "./models.js";
import { reaching, type CallOptions } from "./transport.js";

const finished = ["SUCCEEDED", "FAILED", "SKIPPED", "CANCELLED"];
const firstPauseMs = 25;
const longestPauseMs = 1000;

/** Calls one Belfry as one user. */
export class Client extends Methods {
  /**
   * Returns the run once it has finished, whatever its status. A retry is a run of its own, and is not waited for.
   * Once the server has answered, the wait outlasts an outage, and only the signal bounds it.
   */
  async waitForRun(runId: string, options: CallOptions = {}): Promise<Run> {
    for (let attempt = 0, answered = false; ; attempt++) {
      try {
        const run = await this.getRun(runId, options);
        if (finished.includes(run.status)) return run;
        answered = true;
      } catch (error) {
        if (!answered || !mayPass(error)) throw error;
      }
      await pause(attempt, options.signal);
    }
  }

  /**
   * Yields a session's messages whose `seq` is past `after`, until no turn is under way. The assistant's text comes in pieces.
   * Once the server has answered, it outlasts an outage, and neither loses nor repeats a message.
   */
  async *followTranscript(sessionId: string, { after = 0, signal }: CallOptions & { after?: number } = {}): AsyncGenerator<Message> {
    for (let attempt = 0, answered = false; ; attempt++) {
      try {
        for await (const { event, data } of this.#events(sessionId, after, signal)) {
          answered = true;
          if (event === "end") return;
          if (event === "interrupted") throw interruption(JSON.parse(data) as ErrorBody);
          if (event === "message") {
            const message = JSON.parse(data) as Message;
            after = message.seq;
            yield message;
          }
        }
      } catch (error) {
        if (!answered || !mayPass(error)) throw error;
      }
      await pause(attempt, signal);
    }
  }

  /** Yields the events of one connection, whose closing is an error: the caller stops at the last event. */
  async *#events(sessionId: string, after: number, signal: AbortSignal | undefined): AsyncGenerator<EventSourceMessage> {
    const answer = await this.open("GET", ["api", "build", "sessions", sessionId, "scheduled-run-events"], { query: { after }, signal });
    const events = answer.body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
    try {
      for (;;) {
        const next = events && (await reaching(events.read(), signal));
        if (!next?.value) throw new UnreachableError("the stream was cut off");
        yield next.value;
      }
    } finally {
      // It rejects only if the stream has failed, which has been reported above.
      await events?.cancel().catch(() => undefined);
    }
  }
}

/** Until the server has answered once, such an error is more likely a wrong address than an outage. */
function mayPass(error: unknown): boolean {
  return error instanceof UnreachableError || error instanceof UnavailableError || error instanceof RateLimitedError;
}

/** Waits longer with each attempt. It ends early for the signal, whose reason the next call then rejects with. */
function pause(attempt: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, Math.min(firstPauseMs * 2 ** attempt, longestPauseMs));
    signal?.addEventListener("abort", end);
  });
}
