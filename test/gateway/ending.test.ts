import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { endingOf } from "../../gateway/ending.ts";
import { BASH, bash, inOrder, rawProvider, refusal, rig, until, user } from "./rig.ts";

const provider = (permanent) => ({ label: "provider", permanent });
const OK = { text: "ok" };

async function endingAfter(...steps) {
  const { session, ask } = (await rig(inOrder(...steps))).open();
  for (const _ of steps) await ask({ stream: true, tools: [BASH] });
  return (await session.close()).ending;
}

test.each([
  ...[401, 402, 403, 404].map((status) => [{ status }, provider(true)]),
  ...[408, 429, 500, 529].map((status) => [{ status }, provider(false)]),
  ...["cut", "eof", "error", "empty", "garbage"].map((fault) => [{ ...OK, fault }, provider(false)]),
  [refusal(400, "Model Not Exist"), provider(true)],
  [refusal(429, "insufficient_quota"), provider(true)],
  [{ ...OK, stop: "fault" }, provider(false)],
  [{ ...OK, stop: "length" }, { label: "truncation" }],
  [refusal(400, "This model's maximum context length is 8192 tokens"), { label: "context-overflow" }],
])("%j ends an attempt as %j, unless the harness gets past it", async (step, ending) => {
  expect(await endingAfter(OK, step)).toMatchObject(ending);
  expect(await endingAfter(step, OK)).toBeUndefined();
});

test.each([[{ reasoning: "only thought" }], [{ stop: "filtered" }]])("%j is the model's own doing", async (step) => {
  expect(await endingAfter(step)).toBeUndefined();
});

test("a request that the model never accepts is a fault of the set-up, and a later one is the harness's", async () => {
  const rejected = refusal(400, "temperature is not supported");
  expect(await endingAfter(rejected)).toEqual({ label: "setup", detail: expect.stringContaining("temperature") });
  expect(await endingAfter(OK, rejected)).toBeUndefined();
});

test.each(["cut", "eof"])("a stream that breaks (%s) reaches the harness broken", async (fault) => {
  const { ask, rows } = (await rig(() => ({ ...OK, fault }))).open();
  expect((await ask({ stream: true })).status).toBe("broken");
  expect(rows()).toMatchObject([{ http_status: 200, complete: false, cost: null }]);
});

test("a provider that drops the connection may have billed, and one that is not there has not", async () => {
  const dropped = (await rig(await rawProvider((_, response) => response.destroy()))).open();
  const gone = await rig(() => OK);
  await gone.provider.close();
  const absent = gone.open();
  for (const [{ ask, session }, incomplete_requests] of [
    [dropped, 1],
    [absent, 0],
  ]) {
    expect((await ask()).status).toBe(502);
    expect(await session.close()).toMatchObject({ ending: provider(false), metered: { incomplete_requests } });
  }
});

test("a side call's fault counts only if the main conversation was waiting for it", async () => {
  for (const [reply, ending] of [
    [OK, undefined],
    [bash("subagent"), expect.objectContaining(provider(false))],
  ]) {
    const { session, ask } = (await rig(inOrder(reply, { status: 500 }))).open();
    await ask({ tools: [BASH] });
    await ask({ messages: [user("an errand")] });
    expect((await session.close()).ending).toEqual(ending);
  }
});

test.each([
  ["soon after a request began", OK, 0, undefined],
  ["during the retry of a fault", { status: 500 }, 0, "provider"],
  ["after the provider was silent for most of the time", OK, 1500, "provider"],
])("time that runs out %s", async (_, before, silentMs, label) => {
  const { open, provider } = await rig(inOrder(before, { fault: "hang" }));
  const { session, ask } = open();
  await ask();
  void ask();
  await until(() => provider.requests.length === 2);
  await setTimeout(silentMs);
  expect((await session.close()).ending?.label).toBe(label);
});

test("a provider that stays silent is given up on, as a fault that may have been billed", async () => {
  const { session, ask } = (await rig(() => ({ fault: "hang" }), { silenceMs: 100 })).open();
  expect((await ask()).status).toBe(502);
  expect(await session.close()).toMatchObject({ ending: { label: "provider" }, metered: { incomplete_requests: 1 } });
});

test("a harness that gives up after a minute in our queue is not scored, however long it had worked", () => {
  const thread = { awaiting: new Set() };
  const endingWith = (wasQueued) => {
    const outcomes = [{ kind: "answered" }, { kind: "abandoned", silentMs: 60_000, hadOutput: false, wasQueued }];
    const steps = outcomes.map((outcome, at) => ({ thread, startedAt: at, endedAt: at + 1, outcome }));
    return endingOf(steps, new Set([thread]), 600_000, false);
  };
  expect(endingWith(true)).toMatchObject(provider(false));
  expect(endingWith(false)).toBeUndefined();
});
