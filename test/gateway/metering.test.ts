import { describe, expect, onTestFinished, test, vi } from "vitest";
import { BASH, bash, inOrder, KEY, rawProvider, rig, until, user } from "./rig.ts";

const USAGE = { input: 1000, output: 100 };
const completion = (fields) =>
  JSON.stringify({ choices: [{ message: { role: "assistant", content: "ok" }, finish_reason: "stop" }], ...fields });

describe("the bill", () => {
  test.each([true, false])("prices cache writes exactly (stream: %s)", async (stream) => {
    const { open } = await rig(() => ({ text: "ok", usage: { input: 3, cache_write: 12_304, output: 550 } }));
    const { session, ask, lines } = open();
    expect((await ask({ stream })).status).toBe(200);
    expect(await session.close()).toEqual({
      metered: {
        cost: "0.054399",
        currency: "USD",
        input_tokens: 3,
        cache_read_tokens: 0,
        cache_write_tokens: 12_304,
        output_tokens: 550,
        requests: 1,
        incomplete_requests: 0,
        turns: 1,
        tool_calls: 0,
      },
      scripted: true,
      translated: false,
      unsentResults: [],
      ending: undefined,
    });
    expect(lines).toMatchObject([
      { request: 1, complete: false, cost: null, output_tokens: null, ended_at: null },
      { request: 1, complete: true, cost: "0.054399", cost_ceiling: null, tariff_window: "flat", http_status: 200 },
    ]);
    expect(lines[1]).toMatchObject({ fingerprint: "scripted", raw_usage: { prompt_tokens: 12_307 } });
  });

  test.each([
    ["2027-01-04T00:59:59.999Z", "CNY", "0.0855", "off-peak"],
    ["2027-01-04T01:00:00.000Z", "CNY", "0.171", "peak"],
    ["2027-01-04T03:59:59.999Z", "USD", "0.02508", "peak"],
    ["2027-01-04T04:00:00.000Z", "USD", "0.01254", "off-peak"],
  ])(
    "prices deepseek-v4-pro sent at %s in %s, though it ends in the next window",
    async (at, currency, cost, window) => {
      const script = () => {
        vi.setSystemTime(Date.parse(at) + (at.includes("59:59") ? 1 : 3 * 3_600_000));
        return { text: "ok", usage: { cache_read: 90_000, input: 10_000, output: 2000 } };
      };
      const { open } = await rig(script, { model: { id: "deepseek/deepseek-v4-pro", tariff: undefined }, currency });
      vi.useFakeTimers({ toFake: ["Date"], now: new Date(at) });
      onTestFinished(() => void vi.useRealTimers());
      const { ask, rows } = open();
      await ask({ stream: true });
      await until(() => rows()[0].ended_at);
      expect(rows()).toMatchObject([{ cost, currency, tariff_window: window, started_at: at, straddles: true }]);
    },
  );

  test("keeps three requests when the fourth hangs until the timeout", async () => {
    const answer = { text: "ok", usage: USAGE };
    const { open, provider } = await rig(inOrder(answer, answer, answer, { fault: "hang" }));
    const { session, ask, rows } = open();
    for (let count = 0; count < 3; count++) await ask();
    const hung = ask();
    await until(() => provider.requests.length === 4);
    expect((await session.close()).metered).toMatchObject({ cost: "0.0135", requests: 4, incomplete_requests: 1 });
    expect(rows()[3]).toMatchObject({ complete: false, cost: null, input_tokens: null, http_status: null });
    expect((await hung).status).toBe("broken");
  });

  test("bills a reply that does not parse but has its usage", async () => {
    const body = '{"choices":[{"message": oops}],"usage":{"prompt_tokens":1000,"completion_tokens":100}}';
    const { session, ask } = (await rig(await rawProvider((_, response) => response.end(body)))).open();
    expect((await ask()).text).toBe(body);
    expect(await session.close()).toMatchObject({
      metered: { cost: "0.0045", incomplete_requests: 0, turns: 0 },
      scripted: false,
      ending: { label: "provider" },
    });
  });

  test("collects usage that comes soon after the harness hangs up", async () => {
    let release = (_?) => {};
    const holdEnd = new Promise((resolve) => (release = resolve));
    const { open } = await rig(() => ({ ...bash("ls"), usage: USAGE, holdEnd }), { usageGraceMs: 20_000 });
    const { session, chat } = open();
    await (await chat({ stream: true })).body.cancel();
    const closing = session.close();
    release();
    expect((await closing).metered).toMatchObject({ cost: "0.0045", incomplete_requests: 0, turns: 0, tool_calls: 0 });
  });

  test("has no cost for a model with no price, and no sums when no usage came", async () => {
    const unpriced = (await rig(() => ({ text: "ok", usage: USAGE }), { model: { tariff: undefined } })).open();
    await unpriced.ask();
    expect((await unpriced.session.close()).metered).toMatchObject({ cost: null, currency: null, output_tokens: 100 });

    const silent = (await rig(() => ({ text: "ok", usage: null }))).open();
    await silent.ask();
    const { metered } = await silent.session.close();
    expect(metered).toMatchObject({ cost: null, output_tokens: null, incomplete_requests: 1, turns: 1 });
  });

  test("a refusal is free, but a proxy's timeout may not be", async () => {
    const { session, ask, rows } = (await rig(inOrder({ status: 500 }, { status: 504 }))).open();
    await ask();
    await ask();
    await session.close();
    expect(rows()).toMatchObject([
      { http_status: 500, complete: true, cost: "0" },
      { http_status: 504, complete: false, cost: null },
    ]);
  });

  test.each([
    ["openrouter/some/new-model", "0.00123"],
    ["m", null],
  ])("takes the reported cost from OpenRouter alone (%s)", async (id, cost) => {
    const usage = { prompt_tokens: 10, completion_tokens: 1, cost: 0.00123 };
    const provider = await rawProvider((_, response) => response.end(completion({ usage })));
    const { session, ask, rows } = (await rig(provider, { model: { id, tariff: undefined } })).open();
    await ask();
    expect((await session.close()).metered).toMatchObject({ cost, currency: cost && "USD" });
    expect(rows()[0].cost_reported).toBe(cost !== null);
  });
});

describe("what is sent", () => {
  const ODD = '{ "model" : "m", "seed": 9223372036854775807, "x": {"2": 1.0, "1": "\\u00e9"},\n"messages": []';

  test("bytes and headers pass both ways, with the key for the token", async () => {
    const reply = `\n\n${completion({})} `;
    const provider = await rawProvider((_, response) => response.writeHead(200, { "x-request-id": "r1" }).end(reply));
    const { post, session } = (await rig(provider)).open();
    const headers = { "x-feature": "on", "x-api-key": session.token, "openai-organization": "other" };
    const response = await post(`/v1/chat/completions?a=1&key=${session.token}`, `${ODD}}`, { headers });
    expect([await response.text(), response.headers.get("x-request-id")]).toEqual([reply, "r1"]);
    const [request] = provider.requests;
    expect(request).toMatchObject({ path: "/chat/completions?a=1", text: `${ODD}}` });
    expect(request.headers).toMatchObject({ authorization: `Bearer ${KEY}`, "x-feature": "on" });
    expect(JSON.stringify(request)).not.toMatch(new RegExp(`${session.token}|organization`));
  });

  test("pins change their own fields only, and are recorded as sent", async () => {
    const { open, provider } = await rig(() => ({ text: "ok" }), { model: { model: "real" } });
    const { post, session, rows } = open({ pins: { effort: "max", temperature: 0, top_p: 0.95 } });
    await (await post("/chat/completions", `${ODD}, "temperature": 1}`)).text();
    await session.close();
    const pinned = ', "temperature":0,"top_p":0.95,"reasoning_effort":"max"}';
    expect(provider.requests[0].text).toBe(ODD.replace(' "m"', '"real"') + pinned);
    expect(rows()).toMatchObject([
      { model: "m", sent_model: "real", returned_model: "real", effort: "max", temperature: 0, top_p: 0.95 },
    ]);
  });

  test("each attempt has one cache id of its own", async () => {
    const { open, provider } = await rig(() => ({ text: "ok" }), { model: { id: "deepseek/deepseek-flash" } });
    const [first, second] = [open(), open()];
    for (const { ask } of [first, first, second]) await ask();
    const [a, b, c] = provider.requests.map(({ body }) => body.user_id);
    expect([a === b, a === c, typeof c]).toEqual([true, false, "string"]);
  });
});

describe("turns and tool calls", () => {
  test("leave out a reply that the provider gave up on", async () => {
    const message = { tool_calls: [{ id: "c", type: "function", function: { name: "bash", arguments: "{" } }] };
    const body = completion({ choices: [{ message, finish_reason: "insufficient_system_resource" }] });
    const provider = await rawProvider((_, response) =>
      response.setHeader("content-type", "application/json").end(body),
    );
    const { session, ask, calls } = (await rig(provider)).open();
    await ask({ tools: [BASH] });
    expect(await session.close()).toMatchObject({
      metered: { turns: 0, tool_calls: 0 },
      ending: { label: "provider" },
    });
    expect(await calls()).toEqual([]);
  });

  test("come from the wire, with their results", async () => {
    const both = { toolCalls: [...bash("a").toolCalls, ...bash("b").toolCalls] };
    const { session, turn, calls } = (await rig(inOrder(both, bash("c")))).open();
    const messages = [user("go")];
    await turn(messages);
    await turn(messages);
    expect((await session.close()).metered).toMatchObject({ turns: 2, tool_calls: 3 });
    expect(await calls()).toMatchObject([
      {
        trial: "t1",
        attempt: 1,
        request: 1,
        name: "bash",
        arguments: '{"command":"a"}',
        result: 'ran {"command":"a"}',
      },
      { request: 1, result: 'ran {"command":"b"}' },
      { request: 2, arguments: '{"command":"c"}', result: null },
    ]);
  });

  test.each(["the provider reuses", "the harness rewrites"])("are paired when %s ids", async (who) => {
    let count = 0;
    const script = () => ({ toolCalls: [{ name: "bash", id: "call_0", arguments: { n: ++count } }] });
    const { session, turn, calls } = (await rig(script)).open();
    const messages = [user("go")];
    for (const id of ["x", "y", "z"]) {
      const message = await turn(messages);
      if (who.includes("harness")) messages.at(-1).tool_call_id = message.tool_calls[0].id = id;
    }
    await session.close();
    expect((await calls()).map(({ result }) => result)).toEqual(['ran {"n":1}', 'ran {"n":2}', null]);
  });

  test.each([
    ["is dropped", [1, 2, 3, 4], ["ran 1", null, "ran 3", "ran 4"]],
    ["repeats the last and is dropped", [1, 1, 3, 4], ["ran 1", null, "ran 3", "ran 4"]],
    ["follows a cut history", [1, 2, 3, 4], ["ran 1", "ran 2", "ran 3", "ran 4"]],
    ["is a subagent's", [1, 2, 3, 4], ["ran 1", "ran 2", "ran 3", "ran 4"]],
  ])("a call with a reused id that %s gets no other call's result", async (what, numbers, results) => {
    const steps = numbers.map((n) => ({ toolCalls: [{ name: "bash", id: "call_0", arguments: { n } }] }));
    if (what.includes("subagent")) steps.splice(3, 0, { text: "Done." });
    const { session, turn, calls } = (await rig(inOrder(...steps, { text: "Done." }))).open();
    const take = (messages) => turn(messages, {}, (call) => `ran ${JSON.parse(call.function.arguments).n}`);
    const [main, errand] = [[user("go")], [user("an errand")]];
    await take(main);
    if (what.includes("subagent")) for (const _ of [2, 3, "done"]) await take(errand);
    else {
      await take(what.includes("dropped") ? [...main] : main);
      if (what.includes("cut")) main.splice(1, 2);
      await take(main);
    }
    await take(main);
    await take(main);
    await session.close();
    expect((await calls()).map(({ result }) => result)).toEqual(results);
  });

  test("titles, subagents and compactions are billed but are not turns", async () => {
    const text = { text: "ok", usage: USAGE };
    const call = { ...bash("x"), usage: USAGE };
    const { session, ask, turn, rows } = (await rig(inOrder(text, call, text, call, text, call, text))).open();
    const main = [user("go")];
    await ask({ messages: [{ role: "system", content: "Write a title." }, user("go")] });
    await turn(main);
    await turn([user("a subagent's errand")]);
    await turn(main);
    const compaction = { headers: { "x-deepseek-harness-compact": "1" } };
    await ask({ messages: [...main, user("Summarise.")], tools: [BASH] }, compaction);
    const afresh = [user("The story so far")];
    await turn(afresh);
    await turn(afresh);
    expect((await session.close()).metered).toMatchObject({ requests: 7, turns: 4, cost: "0.0315" });
    expect(rows().map(({ side }) => side)).toEqual([true, false, true, false, true, false, false]);
  });

  test("a harness without tools has turns too", async () => {
    const { session, ask, rows } = (await rig(() => ({ text: "ok" }))).open();
    await ask({ messages: [{ role: "system", content: "Write a title." }, user("go")] });
    await ask({ messages: [user("go")] });
    await ask({ messages: [user("go"), { role: "assistant", content: "ok" }, user("output")] });
    expect((await session.close()).metered.turns).toBe(2);
    expect(rows().map(({ side }) => side)).toEqual([true, false, false]);
  });
});

test("an effort that a Responses harness changes in mid-conversation is pinned, and recorded as sent", async () => {
  const { open, provider } = await rig(() => ({ text: "ok" }), { model: { protocol: "openai-responses" } });
  const input = [user("hi"), { type: "configuration_update", reasoning: { effort: "low" } }];
  for (const [pins, effort] of [
    [{}, "low"],
    [{ effort: "high" }, "high"],
  ]) {
    const { post, rows } = open({ pins });
    await (await post("/v1/responses", { model: "m", reasoning: { effort: "high" }, input })).text();
    const { body, conversation } = provider.requests.at(-1);
    expect([body.input[1].reasoning.effort, rows()[0].effort, conversation.messages.length]).toEqual([
      effort,
      effort,
      1,
    ]);
  }
});
