// `make test-sdks` runs these tests, and gives them a Belfry whose model echoes what it is sent.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { test, type TestContext } from "node:test";

import * as belfry from "@belfry-scheduler/sdk";
import { Client, monitor, verifyWebhook, type TaskFields } from "@belfry-scheduler/sdk";

const { TEST_URL: url = "", TEST_FLAKY_URL: flakyUrl = "", TEST_TOKEN: adminToken } = process.env;
const longEnough = { timeoutMs: 60_000 };
const backup: TaskFields = { name: "Backup", monitor: {}, editor_mode: "advanced", editor_payload: { cron: "0 0 29 2 *" } };

/** Adds an operator who has nothing yet. `flaky` is behind a proxy that fails every second request for a path, and cuts each stream off after a message. */
async function newUser() {
  const { token } = await new Client(url, { token: adminToken }).createUser({ name: crypto.randomUUID(), role: "admin" });
  return { token, client: new Client(url, { token }), flaky: new Client(flakyUrl, { token }) };
}

function command(text: string): TaskFields {
  return { name: "Command", shell: { command: text }, editor_mode: "manual" };
}

async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

async function serve(t: TestContext, listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("a task is made, edited and deleted", async () => {
  const { client } = await newUser();
  const create = () => client.createTask({ ...command("true"), description: "Première" }, { idempotencyKey: "k" });
  const task = await create();
  assert.deepEqual([task.id, task.description, task.last_run], [(await create()).id, "Première", null]);
  assert.equal((await client.updateTask(task.id, task)).revision, task.revision);
  assert.equal((await client.updateTask(task.id, { description: null })).description, undefined);
  await client.deleteTask(task.id, { force: true });
  await assert.rejects(client.getTask(task.id), belfry.NotFoundError);
  // @ts-expect-error A misspelt field does not compile.
  await assert.rejects(client.createTask({ nmae: "x" }), belfry.InvalidInputError);
});

test("paging", async () => {
  const { client } = await newUser();
  for (const name of "abcde") await client.createGroup({ name });
  assert.equal((await collect(client.allGroups({ limit: 2 }))).map((group) => group.name).join(""), "edcba");
  assert.deepEqual(await collect(client.allNotifications()), []);
});

test("a team", async () => {
  const { client, token } = await newUser();
  const team = new Client(url, { token, team: (await client.createTeam({ name: "Ops" })).id });
  const task = await team.createTask(command("true"));
  assert.equal((await team.listTasks()).items[0]?.id, task.id);
  assert.deepEqual(await collect(client.allTasks({ exclude_built_in: true })), []);
});

test("waiting for a run outlasts an outage", async () => {
  const { client, flaky } = await newUser();
  const task = await client.createTask(command(String.raw`sleep 0.5; cd "$BELFRY_OUTPUT_DIR"; mkdir a; printf "\377" >"a/b #1"; exit 3`));
  const run = await flaky.waitForRun((await client.runTaskNow(task.id)).run_id);
  assert.deepEqual([run.status, run.result?.exit_code], ["FAILED", 3]);
  assert.deepEqual([...new Uint8Array(await (await client.getOutput(run.id, "a/b #1")).arrayBuffer())], [255]);
  assert.deepEqual(await collect(client.allTaskRuns(task.id, { since: new Date(Date.now() + 3_600_000) })), []);
});

test("waiting ends with its signal", async () => {
  const { client } = await newUser();
  const { run_id } = await client.runTaskNow((await client.createTask(command("sleep 600"))).id);
  await assert.rejects(client.waitForRun(run_id, { signal: AbortSignal.timeout(100) }), { name: "TimeoutError" });
  await client.cancelRun(run_id);
  assert.equal((await client.waitForRun(run_id)).status, "CANCELLED");
});

test("following a transcript neither loses nor repeats", async () => {
  const { client, flaky } = await newUser();
  const content = "One\u2028line,\nand 🔔 another.";
  const { id } = await client.createSession({ content });
  const messages = await collect(client.followTranscript(id));
  assert.ok(messages.flatMap((message) => (message.role === "assistant" ? message.content : [])).join("").endsWith(content));
  const stored = await collect(client.followTranscript(id));
  assert.deepEqual(await collect(flaky.followTranscript(id)), stored);
  assert.deepEqual(await collect(client.followTranscript(id, { after: stored[0]?.seq })), stored.slice(1));
  await assert.rejects(collect(client.followTranscript("nothing")), belfry.NotFoundError);
});

test("a trigger needs no token", async () => {
  const { client } = await newUser();
  const task = await client.createTask({ ...command('echo "$BELFRY_PARAM_WHO"'), params: [{ name: "who" }] });
  const secret = (await client.createTrigger(task.id)).path.replace(/.*\//, "");
  const { run_id } = await new Client(url).callTrigger(secret, { any: "JSON" }, { params: { who: "a&b" } });
  assert.equal((await client.waitForRun(run_id)).result?.stdout, "a&b\n");
});

test("an upload", async () => {
  const { client } = await newUser();
  const { findings } = await client.auditFiles({
    tasks: [new Blob(["task_id,cron\na,0 9 * * *\n"])],
    runs: [new File(["task_id,started_at\na,2026-03-01T08:00:00Z\na,2026-03-03T08:00:00Z\n"], "runs.csv")],
    options: { timezone: "Europe/Berlin" },
  });
  assert.deepEqual(findings.map((found) => [found.kind, found.scheduled_for]), [["missed", "2026-03-02T08:00:00Z"]]);
});

test("errors have types and details", async (t) => {
  const { client, flaky } = await newUser();
  await assert.rejects(client.createTask({ ...command("true"), timezone: "Mars" }), { name: "InvalidInputError", status: 422, code: "INVALID_INPUT", field: "timezone" });
  const group = await client.createGroup({ name: "g" });
  const task = await client.createTask({ ...command("true"), group_id: group.id });
  await assert.rejects(client.deleteGroup(group.id, { force: false }), { name: "ConflictError", tasks: [{ id: task.id, name: "Command" }] });
  await assert.rejects(new Client(url, { token: "wrong" }).getMe(), belfry.UnauthenticatedError);
  await flaky.getTask(task.id);
  await assert.rejects(flaky.getTask(task.id), { name: "UnavailableError", message: /HTTP 502/ });
  await assert.rejects(client.removeMember(group.id, ".."), /not an ID/);

  const hangingUp = new Client(await serve(t, (request) => request.socket.destroy()));
  await assert.rejects(hangingUp.waitForRun("any"), belfry.UnreachableError);
  await assert.rejects(collect(hangingUp.followTranscript("any")), belfry.UnreachableError);
});

test("a job is reported", async () => {
  const { client } = await newUser();
  const { id, ping_url = "" } = await client.createTask(backup);
  assert.equal(await monitor(ping_url, () => 7, longEnough), 7);
  const error = new RangeError("disk full");
  await assert.rejects(monitor(ping_url, () => Promise.reject(error), longEnough), (thrown) => thrown === error);
  const runs = await collect(client.allTaskRuns(id));
  assert.deepEqual(runs.map((run) => run.status), ["FAILED", "SUCCEEDED"]);
  assert.match((await client.getRunLog(runs[0]?.id ?? "")).items[0]?.text ?? "", /RangeError: disk full/);
});

test("the first ping leaves before a job can block it", async (t) => {
  let pings = 0;
  const base = await serve(t, (_, response) => response.end(String(++pings)));
  t.mock.method(AbortSignal, "timeout", () => new AbortController().signal);
  assert.equal(await monitor(`${base}/ping/s3cret`, () => pings), 1);
});

test("a job goes ahead if its first ping is not answered", async (t) => {
  const job = new EventTarget();
  const ran = once(job, "ran");
  const paths: (string | undefined)[] = [];
  const base = await serve(t, (request, response) => {
    paths.push(request.url?.replace(/rid=.{36}$/, "rid"));
    void ran.then(() => response.end());
  });
  const warnings: string[] = [];
  await monitor(`${base}/ping/s3cret/`, () => job.dispatchEvent(new Event("ran")), { ...longEnough, warn: (message) => warnings.push(message) });
  assert.deepEqual([paths, warnings], [["/ping/s3cret/start?rid", "/ping/s3cret/0?rid"], []]);
});

test("a ping that fails is only warned of", async (t) => {
  const silent = await serve(t, () => undefined);
  for (const base of [url, silent, ""]) {
    const warnings: string[] = [];
    assert.equal(await monitor(`${base}/ping/s3cret`, () => 7, { timeoutMs: 100, warn: (message) => warnings.push(message) }), 7);
    assert.equal(warnings.length, 2);
    assert.doesNotMatch(warnings.join(), /s3cret/);
  }
});

test("only what Belfry sent is verified", async (t) => {
  const { client } = await newUser();
  const received = new EventEmitter();
  const posted = once(received, "post");
  const destination = await serve(t, (request, response) => void buffer(request).then((body) => received.emit("post", request, body, response.end())));
  await client.updateSettings({ allow_private_webhooks: true });
  const { id, secret = "" } = await client.createChannel({ name: "hook", kind: "webhook", destination });
  const task = await client.createTask({ ...backup, notify: { channel_ids: [id] } });
  await assert.rejects(monitor(task.ping_url ?? "", () => assert.fail(), longEnough));
  const [{ headers }, body] = (await posted) as [IncomingMessage, Buffer];

  const message = verifyWebhook(secret, body, headers);
  assert.deepEqual([message.type, message.data.task_id], ["task.failure", task.id]);
  assert.deepEqual(verifyWebhook(secret, body.toString(), new Headers(headers as Record<string, string>)), message);
  assert.throws(() => verifyWebhook(secret, `${body.toString()} `, headers), belfry.SignatureError);
  assert.throws(() => verifyWebhook(secret, body, {}), belfry.SignatureError);
});
