import { statSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { PROTOCOL_NAMES } from "../../gateway/protocols/types.ts";
import { isAnswer, readExchanges, recordedReply } from "../../gateway/recorded.ts";
import { AGENTS } from "./protocols/clients.ts";
import { bash, inOrder, KEY, replayOf, rig, user } from "./rig.ts";

const agentOf = (protocol, { origin, token }, model = "m") => AGENTS[protocol]({ origin, token, model, stream: true });

async function loop(agent, resultOf = ({ input }) => `ran ${input.command}`) {
  const replies = [await agent.ask()];
  while (replies.at(-1).calls.length > 0) {
    agent.answer(replies.at(-1).calls.map((call) => ({ ...call, text: resultOf(call) })));
    replies.push(await agent.ask());
  }
  return replies;
}

describe("Messages", () => {
  const marked = user([{ type: "text", text: "hi", cache_control: { type: "ephemeral", ttl: "1h" } }]);
  const bodyOf = (stream) => JSON.stringify({ model: "m", max_tokens: 1000, stream, messages: [marked] }, null, 1);
  const model = { protocol: "anthropic-messages" };
  const usage = { input: 3, cache_write: 12_304, output: 550 };

  test.each([true, false])(
    "passes cache marks and beta headers, and is billed exactly (stream: %s)",
    async (stream) => {
      const { open, provider } = await rig(() => ({ text: "ok", usage }), { model });
      const { post, session, trajectoryPath } = open();
      const headers = { "anthropic-beta": "one,two", "anthropic-version": "2030-01-01" };
      await (await post("/v1/messages?beta=true", bodyOf(stream), { headers })).text();
      expect((await session.close()).metered.cost).toBe("0.054399");
      const sent = { path: "/v1/messages?beta=true", headers };
      expect(provider.requests).toMatchObject([
        { ...sent, text: bodyOf(stream), headers: { ...headers, "x-api-key": KEY } },
      ]);
      expect([...readExchanges(trajectoryPath)]).toMatchObject([{ sent }]);
    },
  );

  test("a cut stream keeps its opening counts as a lower bound", async () => {
    const { post, session, rows } = (await rig(() => ({ text: "ok", usage, fault: "cut" }), { model })).open();
    await expect((await post("/v1/messages", bodyOf(true))).text()).rejects.toThrow();
    expect((await session.close()).metered).toMatchObject({ cache_write_tokens: 12_304, incomplete_requests: 1 });
    expect(Number(rows()[0].cost_ceiling)).toBeGreaterThanOrEqual(Number(rows()[0].cost));
  });

  test("what cannot be translated is a fault of the set-up", async () => {
    const { post, session } = (await rig(() => ({ text: "ok" }))).open();
    const tools = [{ type: "web_search_20250305", name: "web_search" }];
    expect((await post("/v1/messages", { model: "m", messages: [user("hi")], tools })).status).toBe(400);
    expect((await session.close()).ending).toEqual({ label: "setup", detail: expect.stringContaining("web_search") });
  });
});

test("a reply that could not be translated is recorded as no answer", () => {
  const relayed = { status: 200, reply: { parts: [], stop: "end", usage: null, error: null, ended: true } };
  expect(isAnswer(recordedReply(relayed))).toBe(true);
  expect(isAnswer(recordedReply({ ...relayed, untranslatable: "it failed" }))).toBe(false);
});

test("DeepSeek gets chat and Messages as they are, and the others translated", async () => {
  const { open, provider } = await rig(() => ({ text: "ok" }), { model: { id: "deepseek/deepseek-flash" } });
  const { session } = open();
  for (const protocol of PROTOCOL_NAMES) await agentOf(protocol, session, "deepseek-flash").ask();
  const paths = ["/chat/completions", "/chat/completions", "/anthropic/v1/messages", "/chat/completions"];
  expect(provider.requests.map(({ path }) => path)).toEqual(paths);
});

describe.each(PROTOCOL_NAMES.flatMap((from) => [...new Set([from, "openai-chat"])].map((to) => [from, to])))(
  "from %s to %s",
  (from, protocol) => {
    test("a small budget caps the reply", async () => {
      const budget = { amount: "0.2", currency: "USD" };
      const { open, provider } = await rig(() => ({ text: "ok" }), { model: { protocol }, budget });
      await agentOf(from, open().session).ask();
      expect(provider.requests[0].conversation.settings.maxOutputTokens).toBeLessThan(13_334);
    });

    test("a replay does not diverge", async () => {
      const steps = ["ls", "pwd"].map((command) => ({ ...bash(command), reasoning: `Try ${command}.`, text: "Now." }));
      const { open } = await rig(inOrder(...steps, { text: "Done." }), { model: { protocol } });
      const { session, trajectoryPath } = open();
      const replies = await loop(agentOf(from, session));
      await session.close();
      const replay = await replayOf(trajectoryPath);
      const said = ({ text, reasoning, calls, stop }) => ({ text, reasoning, calls, stop });
      expect((await loop(agentOf(from, replay))).map(said)).toEqual(replies.map(said));
      expect(replay.close()).toEqual({ recorded: 3, replayed: 3, divergence: undefined });
    });
  },
);

test("200 translated turns take at most 3 times the last request, with both forms of each", async () => {
  const words = fc.sample(fc.lorem({ maxCount: 120 }), { seed: 1, numRuns: 800 });
  let turn = 0;
  const script = () =>
    ++turn < 200 ? { ...bash(words[turn].slice(0, 80)), reasoning: words[200 + turn] } : { text: "ok" };
  const { open, provider } = await rig(script);
  const { session, trajectoryPath } = open();
  await loop(agentOf("anthropic-messages", session), () => `${words[400 + turn]}\n${words[600 + turn]}`);
  await session.close();
  const exchanges = [...readExchanges(trajectoryPath)];
  expect(exchanges.every(({ sent }, index) => String(sent.body) === provider.requests[index].text)).toBe(true);
  expect(statSync(trajectoryPath).size / exchanges[199].received.body.length).toBeLessThan(3);
});
