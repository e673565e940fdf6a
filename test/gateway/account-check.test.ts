import { expect, test } from "vitest";
import { PROTOCOL_NAMES } from "../../gateway/protocols/types.ts";
import { AGENTS } from "./protocols/clients.ts";
import { BASH, bash, inOrder, refusal, replayOf, rig, until, user } from "./rig.ts";

const [OK, CLOSED] = [{ text: "ok" }, refusal(400, "No. Request 17a")];
const provider = (permanent) => ({ label: "provider", permanent });
const checked = () => ({ interrupt: new AbortController().signal });
const routed = (raw) => ({ status: 400, body: { error: { message: "Provider returned error", metadata: { raw } } } });
const listed = (msg) => ({ status: 422, body: { detail: [{ msg, input: "def balance(self)" }] } });

/** A session whose first request was answered, and its second rejected. */
async function rejected(check, { rejection = CLOSED, body = { tools: [BASH] }, gateway = {}, ...options } = {}) {
  const it = await rig(inOrder(OK, rejection, check), gateway);
  const client = it.open({ ...checked(), ...options });
  await client.ask({ ...body, max_tokens: 500 });
  await client.ask({ ...body, max_tokens: 9000, messages: [user("hi"), user("more")] });
  return { ...it, ...client };
}

test.each([
  [CLOSED, refusal(400, "No. Request 9bc2"), provider(true)],
  [CLOSED, refusal(422, "No. Request 9bc2"), undefined],
  [CLOSED, refusal(403, "Only for coding agents."), undefined],
  [CLOSED, refusal(404, "No such route."), undefined],
  [CLOSED, { status: 503 }, provider(false)],
  [CLOSED, OK, undefined],
  [CLOSED, { ...OK, stop: "length" }, undefined],
  [CLOSED, { text: "", usage: { input: 20, output: 0 } }, undefined],
  [routed("Bad history."), routed("Bad cap."), undefined],
  [routed("Gesperrt."), routed("Gesperrt."), provider(true)],
  [listed("Bad history."), listed("Bad cap."), undefined],
  [refusal(400, "第3条消息无效"), refusal(400, "参数不支持(1210)"), undefined],
  [refusal(400, "账户已关闭(a17)"), refusal(400, "账户已关闭(b29)"), provider(true)],
  [refusal(400, "E1210"), refusal(400, "E1113"), undefined],
  [refusal(400, "E1113"), refusal(400, "E1113"), provider(true)],
])("after %j, a check that gets %j ends the attempt as %j", async (rejection, check, expected) => {
  const { session, rows } = await rejected(check, { rejection });
  const { ending, metered } = await session.close();
  expect(ending).toEqual(expected && { ...expected, detail: expect.any(String) });
  expect(metered).toMatchObject({ requests: 3, turns: 1 });
  expect(rows()[2]).toMatchObject({ side: true, max_output_tokens: 500 });
});

test.each(PROTOCOL_NAMES)("a closed account is found out in %s", async (protocol) => {
  const { open, provider: upstream } = await rig(inOrder(bash("ls"), CLOSED), { model: { protocol } });
  const { session } = open(checked());
  const agent = AGENTS[protocol]({ origin: session.origin, token: session.token, model: "m", stream: false });
  agent.answer((await agent.ask()).calls.map((call) => ({ ...call, text: "ran" })));
  await expect(agent.ask()).rejects.toThrow();
  expect((await session.close()).ending).toMatchObject(provider(true));
  expect(upstream.requests.map(({ conversation }) => conversation.tools.length > 0)).toEqual([true, true, false]);
});

test.each([true, false])("the check asks as the harness did when it was answered, with stream %s", async (stream) => {
  const { open, provider: upstream } = await rig(inOrder(OK, CLOSED, OK));
  const { session, ask } = open(checked());
  await ask({ tools: [BASH], stream, max_completion_tokens: 700 }, { headers: { "user-agent": "coder/1" } });
  await ask({ tools: [BASH], stream: !stream, max_tokens: 9000 });
  await session.close();
  const { body, headers } = upstream.requests[2];
  expect([Boolean(body.stream), body.max_completion_tokens, body.max_tokens]).toEqual([stream, 700, undefined]);
  expect(headers).toMatchObject({ "user-agent": "coder/1", authorization: upstream.requests[0].headers.authorization });
});

test("a reply that hit its cap was answered too, so the check does not repeat a cap that is too high", async () => {
  const script = ({ settings }) =>
    settings.maxOutputTokens > 1000 ? refusal(400, "Too high.") : { ...OK, stop: "length" };
  const { session, ask } = (await rig(script)).open(checked());
  for (const max_tokens of [500, 9000]) await ask({ tools: [BASH], max_tokens });
  expect(await session.close()).toMatchObject({ ending: undefined, metered: { requests: 3 } });
});

test("a session that closes while its last step ends has one check, and waits for it off the trial's clock", async () => {
  const { session } = await rejected({ ...OK, delayMs: 300 });
  const [, { metered }] = await Promise.all([session.endStep(true), session.close()]);
  expect(metered).toMatchObject({ requests: 3, incomplete_requests: 0 });
  expect(session.queuedMs).toBeGreaterThan(250);
});

test("a rejected subagent is checked if the agent was waiting for it, and a rejected title is not", async () => {
  const endOf = async (first) => {
    const { session, ask } = (await rig(inOrder(first, CLOSED))).open(checked());
    await ask({ tools: [BASH] });
    await ask({ messages: [user("aside")] });
    const { ending, metered } = await session.close();
    return [ending?.label, metered.requests];
  };
  expect([await endOf(bash("delegate")), await endOf(OK)]).toEqual([
    ["provider", 3],
    [undefined, 2],
  ]);
});

test.each([CLOSED, refusal(401, "Who?")])(
  "a compaction that holds the last results and gets %j is a fault",
  async (to) => {
    const { session, turn, ask } = (await rig(inOrder(bash("ls"), to))).open(checked());
    const messages = [user("hi")];
    await turn(messages);
    await ask({ messages: [...messages, user("Sum this up.")] });
    expect((await session.close()).ending).toMatchObject(provider(true));
  },
);

test("the check uses none of the trial's limits, and comes once for a step", async () => {
  const costly = { ...OK, usage: { input: 100_000, output: 1 } };
  const { session, ask } = await rejected(costly, { limits: { requests: 3, tokens: 50_000, cost: "0.1" } });
  expect((await session.endStep(false)).ending).toBeUndefined();
  expect(await session.awaitCheck()).toEqual({ ending: undefined, requests: 3 });
  expect((await ask({ tools: [BASH] })).status).toBe(200);
  expect(await session.close()).toMatchObject({ ending: undefined, metered: { requests: 4 } });
});

test.each([
  [CLOSED, "provider"],
  [OK, "limit"],
])("a harness that asks again up to its limit is checked too: %j gives %s", async (check, label) => {
  const { session, ask } = await rejected(check, { limits: { requests: 2 } });
  expect((await ask({ tools: [BASH] })).status).toBe(402);
  expect((await session.close()).ending.label).toBe(label);
});

test("a check that the budget cannot pay for leaves the attempt without a grade", async () => {
  const rejection = { ...CLOSED, body: { ...CLOSED.body, usage: { prompt_tokens: 400_000, completion_tokens: 0 } } };
  const { session } = await rejected(OK, { rejection, gateway: { budget: { amount: "1", currency: "USD" } } });
  expect(await session.close()).toMatchObject({ ending: { label: "budget" }, metered: { requests: 2 } });
});

test("a step ends without waiting for its check. An interrupt ends one that hangs, and starts none", async () => {
  const stop = new AbortController();
  const hanging = await rejected({ fault: "hang" }, { interrupt: stop.signal });
  expect((await hanging.session.endStep(true)).ending).toBeUndefined();
  await until(() => hanging.provider.requests.length === 3);
  stop.abort();
  expect((await hanging.session.awaitCheck()).ending).toMatchObject(provider(false));

  const { session } = await rejected(OK, { interrupt: stop.signal });
  expect((await session.close()).metered.requests).toBe(2);
});

test("a replay does not wait for the check, even from a harness that offers no tools", async () => {
  const { session, trajectoryPath } = await rejected(OK, { body: {} });
  expect((await session.close()).metered.requests).toBe(3);
  expect((await replayOf(trajectoryPath)).close().recorded).toBe(2);
});
