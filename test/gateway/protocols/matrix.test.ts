// Each vendor's SDK against a model of each protocol, through the real gateway.
import { describe, expect, test } from "vitest";
import { promptTokens } from "../../../billing/usage.ts";
import { partsOf } from "../../../gateway/protocols/parts.ts";
import { PROTOCOL_NAMES } from "../../../gateway/protocols/types.ts";
import { inOrder, rawProvider, rig } from "../rig.ts";
import { AGENTS, IMAGE_URL, QUESTION, STOP_WORDS, SYSTEM, TOOL } from "./clients.ts";
import { SAMPLES } from "./samples.ts";

const REASONING = "想一想: two commands, and neither needs the other's output, so both at once 🤔";
const COMMANDS = ['echo "a\\b"\n', "pwd"];
const CASES = PROTOCOL_NAMES.flatMap((from) =>
  PROTOCOL_NAMES.flatMap((to) => [true, false].map((stream) => ({ from, to, stream }))),
);

const seenBy = (usage) => ({ prompt: promptTokens(usage), cached: usage.cache_read, output: usage.output });

describe.each(CASES)("$from to $to, stream $stream", ({ from, to, stream }) => {
  async function start(scriptOrProvider) {
    const { provider, open } = await rig(scriptOrProvider, { model: { protocol: to } });
    const trial = open();
    const { origin, token } = trial.session;
    return { provider, ...trial, agent: AGENTS[from]({ origin, token, model: "m", stream }) };
  }

  test("a tool loop keeps its images, parallel calls, reasoning, signature and counts", async () => {
    const toolCalls = COMMANDS.map((command) => ({ name: "bash", arguments: { command } }));
    const { agent, provider, session, calls } = await start(
      inOrder(
        { reasoning: REASONING, text: "Voilà.", toolCalls, usage: { input: 100, cache_read: 20, output: 30 } },
        { text: "Done.", stop: "length", usage: { input: 7, cache_read: 128, output: 5 } },
      ),
    );

    const first = await agent.ask();
    expect(first).toMatchObject({
      reasoning: REASONING,
      text: "Voilà.",
      calls: COMMANDS.map((command) => ({ name: "bash", input: { command } })),
      stop: STOP_WORDS[from].calls,
      usage: { prompt: 120, cached: 20, output: 30 },
    });
    agent.answer(first.calls.map((call) => ({ ...call, text: `ran ${call.input.command}` })));
    expect(await agent.ask()).toEqual({
      reasoning: "",
      text: "Done.",
      calls: [],
      stop: STOP_WORDS[from].length,
      usage: { prompt: 135, cached: 128, output: 5 },
    });

    const { protocol, conversation } = provider.requests[1];
    expect([protocol, conversation.system, conversation.settings.stream]).toEqual([to, SYSTEM, stream]);
    expect(conversation.tools).toEqual([TOOL]);
    const [question, turn, results] = conversation.messages.map((message) => message.parts);
    expect(question).toEqual([
      { type: "text", text: QUESTION },
      { type: "image", url: IMAGE_URL },
    ]);
    const reasoning = partsOf(turn, "reasoning").at(-1);
    expect(reasoning.signature?.value).toBe(to === "openai-chat" ? undefined : btoa("scripted-1"));
    if (to !== "gemini") expect(reasoning.text).toBe(REASONING);
    expect(results.map(({ callId, content }) => [callId, content[0].text])).toEqual(
      partsOf(turn, "tool-call").map(({ id }, at) => [id, `ran ${COMMANDS[at]}`]),
    );

    expect(await session.close()).toMatchObject({
      scripted: true,
      translated: from !== to,
      metered: { input_tokens: 107, cache_read_tokens: 148, output_tokens: 35, incomplete_requests: 0 },
    });
    expect((await calls()).map((call) => call.result)).toEqual(COMMANDS.map((command) => `ran ${command}`));
  });

  test("a reply that this project did not write reaches the client and the trajectory", async () => {
    const sample = SAMPLES[to];
    const type = stream ? "text/event-stream" : "application/json";
    const provider = await rawProvider((_request, response) =>
      response.writeHead(200, { "content-type": type }).end(stream ? sample.stream : sample.document),
    );
    const { agent, session, calls } = await start(provider);
    const reply = await agent.ask();
    expect(reply).toMatchObject({
      text: "Voilà.",
      calls: [{ input: { command: "ls" } }, { input: { command: "pwd" } }],
    });
    if (from !== to) expect(reply).toMatchObject({ reasoning: "想一想 🤔", usage: seenBy(sample.usage) });
    agent.answer(reply.calls.map((call) => ({ ...call, text: call.input.command })));
    await agent.ask();
    await session.close();
    expect((await calls()).slice(0, 2).map((call) => call.result)).toEqual(["ls", "pwd"]);
  });

  test("faults reach the client as errors", async () => {
    const overflow = { status: 400, body: { error: { message: "The prompt is too long for this model." } } };
    const faults = from === to && !stream ? ["cut"] : ["cut", "eof", "error"];
    const { agent } = await start(inOrder(overflow, ...faults.map((fault) => ({ text: "Half", fault }))));
    await expect(agent.ask()).rejects.toMatchObject({ status: 400, message: expect.stringContaining("too long") });
    for (const _ of faults) await expect(agent.ask()).rejects.toThrow();
  });
});

test.each(PROTOCOL_NAMES.filter((name) => name !== "openai-chat"))("a %s client can count tokens", async (from) => {
  for (const protocol of [from, "openai-chat"]) {
    const { session } = (await rig(inOrder({}), { model: { protocol } })).open();
    const agent = AGENTS[from]({ origin: session.origin, token: session.token, model: "m", stream: false });
    expect(await agent.countTokens()).toBeGreaterThan(0);
    expect((await session.close()).metered).toMatchObject({ turns: 0, incomplete_requests: 0 });
  }
});

test.each([true, false])("an id that the model uses again is new to the client, with stream %s", async (stream) => {
  const turn = (command) => ({ toolCalls: [{ id: "call_0", name: "bash", arguments: { command } }] });
  const { session, calls } = (await rig(inOrder(turn("one"), turn("two"), { text: "Done." }))).open();
  const agent = AGENTS["anthropic-messages"]({ origin: session.origin, token: session.token, model: "m", stream });
  const ids = [];
  for (let reply = await agent.ask(); reply.calls.length > 0; reply = await agent.ask()) {
    ids.push(reply.calls[0].id);
    agent.answer(reply.calls.map(({ id, input }) => ({ id, text: input.command })));
  }
  await session.close();
  expect(ids).toEqual(["call_0", "call_0_1"]);
  expect(await calls()).toMatchObject([
    { call_id: "call_0", result: "one" },
    { call_id: "call_0_1", result: "two" },
  ]);
});

test("a stream that the provider gave up on is an error to a client that knows no such stop reason", async () => {
  const { session } = (await rig(inOrder({ text: "Half", stop: "fault" }))).open();
  const agent = AGENTS["anthropic-messages"]({
    origin: session.origin,
    token: session.token,
    model: "m",
    stream: true,
  });
  await expect(agent.ask()).rejects.toThrow("The provider gave up on its reply");
});
