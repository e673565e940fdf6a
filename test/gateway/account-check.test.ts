import { expect, test } from "vitest";
import { PROTOCOL_NAMES } from "../../gateway/protocols/types.ts";
import { AGENTS } from "./protocols/clients.ts";
import { BASH, bash, inOrder, refusal, replayOf, rig, until, user } from "./rig.ts";

const [OK, CLOSED] = [{ text: "ok" }, refusal(400, "No. Request 17a")];
const provider = (permanent) => ({ label: "provider", permanent });
const checked = () => ({ interrupt: new AbortController().signal });

/** A session whose first request was answered, and its second rejected. */
async function rejected(check, options = checked(), body = { tools: [BASH] }) {
  const it = await rig(inOrder(OK, CLOSED, check));
  const client = it.open(options);
  await client.ask({ ...body, max_tokens: 500 });
  await client.ask({ ...body, max_tokens: 9000, messages: [user("hi"), user("more")] });
  return { ...it, ...client };
}

test.each([
  [refusal(400, "No. Request 9bc2"), provider(true)],
  [refusal(401, "Who are you?"), provider(true)],
  [{ status: 503 }, provider(false)],
  [OK, undefined],
  [{ ...OK, stop: "length" }, undefined],
  [refusal(400, "Streams are not served."), undefined],
])("a check that gets %j ends the attempt as %j", async (check, expected) => {
  const { session, rows } = await rejected(check);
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

test("the check uses none of the trial's limit, and comes once for a step", async () => {
  const { session } = await rejected(OK, { ...checked(), limits: { requests: 2 } });
  expect((await session.endStep()).ending).toBeUndefined();
  expect(await session.close()).toMatchObject({ ending: undefined, metered: { requests: 3 } });
});

test("an interrupt ends a check that hangs, and starts none", async () => {
  const stop = new AbortController();
  const hanging = await rejected({ fault: "hang" }, { interrupt: stop.signal });
  const closing = hanging.session.close();
  await until(() => hanging.provider.requests.length === 3);
  stop.abort();
  expect((await closing).ending).toMatchObject(provider(false));

  const { session } = await rejected(OK, { interrupt: stop.signal });
  expect((await session.close()).metered.requests).toBe(2);
});

test("a replay does not wait for the check, even from a harness that offers no tools", async () => {
  const { session, trajectoryPath } = await rejected(OK, checked(), {});
  expect((await session.close()).metered.requests).toBe(3);
  expect((await replayOf(trajectoryPath)).close().recorded).toBe(2);
});
