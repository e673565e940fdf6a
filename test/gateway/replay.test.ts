import { expect, test } from "vitest";
import { BASH, bash, clientOf, inOrder, replayOf, rig, until, user } from "./rig.ts";

async function recording(script, drive) {
  const { open, provider } = await rig(script);
  const live = open();
  const seen = await drive(live, provider);
  await live.session.close();
  const sent = provider.requests.length;
  const replay = async () => {
    const session = await replayOf(live.trajectoryPath);
    return { session, ...clientOf(session) };
  };
  return { seen, replay, wasProviderAsked: () => provider.requests.length > sent };
}

const twoTools = () => inOrder({ ...bash("date"), reasoning: "hm" }, bash("ls"), { text: "done" });

async function loop({ turn }, resultOf = undefined) {
  const messages = [user("go")];
  while ((await turn(messages, {}, resultOf)).tool_calls);
  return messages;
}

test("the same harness gets the same replies, with no provider", async () => {
  const { seen, replay, wasProviderAsked } = await recording(twoTools(), (live) => loop(live));
  for (const again of [await replay(), await replay()]) {
    expect(await loop(again)).toEqual(seen);
    expect(again.session.close()).toEqual({ recorded: 3, replayed: 3, divergence: undefined });
    expect((await again.ask()).status).toBe(401);
  }
  expect(wasProviderAsked()).toBe(false);
});

test("the first divergence is named, and the replies go on", async () => {
  const padding = "x".repeat(500);
  const { replay } = await recording(twoTools(), (live) => loop(live, () => `${padding} Monday`));
  const again = await replay();
  expect((await loop(again, () => `${padding} Tuesday`)).at(-1).content).toBe("done");
  expect(again.session.close().divergence).toEqual({
    kind: "differs",
    request: 2,
    at: "messages[2].parts[0].content[0].text",
    recorded: `…${"x".repeat(39)} Monday`,
    actual: `…${"x".repeat(39)} Tuesday`,
  });
});

test("equal requests each get their own reply, once", async () => {
  const script = inOrder({ text: "heads" }, { text: "tails" });
  const { replay } = await recording(script, async ({ ask }) => [
    await ask({ stream: true }),
    await ask({ stream: true }),
  ]);
  const { ask, session } = await replay();
  expect((await ask({ stream: true })).text).toMatch(/heads.*\[DONE\]/s);
  expect((await ask({ stream: true })).text).toContain("tails");
  expect([(await ask({ stream: true })).status, session.stopped.aborted]).toEqual([402, true]);
  expect(session.close().divergence).toEqual({ kind: "extra", request: 2 });
});

test("a harness that ends early has diverged", async () => {
  const again = await (await recording(twoTools(), (live) => loop(live))).replay();
  await again.turn([user("go")]);
  expect(again.session.close()).toEqual({ recorded: 3, replayed: 1, divergence: { kind: "missing", request: 2 } });
});

test("side calls may change places, and faults that were retried are left out", async () => {
  const [title, main] = [{ messages: [user("title?")] }, { tools: [BASH] }];
  const script = inOrder({ text: "A title" }, { status: 500 }, { text: "work" });
  const { replay } = await recording(script, async ({ ask }) => [await ask(title), await ask(main), await ask(main)]);
  const { ask, session } = await replay();
  expect((await ask(main)).text).toContain("work");
  expect((await ask(title)).text).toContain("A title");
  expect(session.close()).toEqual({ recorded: 2, replayed: 2, divergence: undefined });
});

test("a recording that ends in a timeout stops the replay there", async () => {
  const drive = ({ ask }, provider) => Promise.race([ask(), until(() => provider.requests.length)]);
  const { ask, session } = await (await recording(() => ({ fault: "hang" }), drive)).replay();
  expect([(await ask()).status, session.stopped.aborted]).toEqual([402, true]);
  expect(session.close().divergence).toBeUndefined();
});
