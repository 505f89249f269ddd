export interface MonitorOptions {
  /** How long each of the two pings may take. Defaults to 3000. */
  timeoutMs?: number;
  /** Is told of a ping that failed, in words that never have the URL. Defaults to `console.warn`. */
  warn?: (message: string) => void;
}

const maxBodyLength = 100_000;
/** How long the job waits for the first ping, which could not leave while a job such as `execSync` blocks the event loop. */
const headStartMs = 500;

/**
 * Runs a job, and reports its start and its end to a monitor's ping URL. The result, or the error, is the job's own.
 * The job starts within half a second, and a ping that fails is only warned of. The promise settles after the pings, so that the process does not end before them.
 */
export async function monitor<T>(pingUrl: string, job: () => T | PromiseLike<T>, { timeoutMs = 3000, warn = console.warn }: MonitorOptions = {}): Promise<T> {
  const runId = crypto.randomUUID();

  async function ping(signal: string, text = ""): Promise<void> {
    const failure = await send(pingUrl, signal, runId, text, timeoutMs);
    if (failure) warn(`the monitor's ping /${signal} failed: ${failure}`);
  }

  const start = Promise.allSettled([ping("start")]);
  await Promise.race([start, new Promise((resolve) => AbortSignal.timeout(headStartMs).addEventListener("abort", resolve))]);
  let outcome: [signal: string, text?: string] = ["0"];
  try {
    return await job();
  } catch (error) {
    outcome = ["fail", error instanceof Error ? `${error.name}: ${error.message}` : typeof error === "string" ? error : ""];
    throw error;
  } finally {
    // A start that came second would begin another run.
    await start;
    await Promise.allSettled([ping(...outcome)]);
  }
}

/** Returns why a ping failed, if it did. The URL is a secret, and so is the text of an error that may quote it. */
async function send(pingUrl: string, signal: string, runId: string, text: string, timeoutMs: number): Promise<string | undefined> {
  try {
    const url = new URL(pingUrl);
    url.pathname = `${url.pathname.replace(/\/$/, "")}/${signal}`;
    url.searchParams.set("rid", runId);
    const answer = await fetch(url, { method: "POST", body: text.slice(0, maxBodyLength), signal: AbortSignal.timeout(timeoutMs) });
    await answer.body?.cancel();
    return answer.ok ? undefined : `HTTP ${answer.status}`;
  } catch (error) {
    return error instanceof Error && error.name === "TimeoutError" ? "no answer in time" : "the URL is wrong, or its server cannot be reached";
  }
}
