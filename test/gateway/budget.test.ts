import { setTimeout } from "node:timers/promises";
import Big from "big.js";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { chargeOf } from "../../gateway/budget.ts";
import { retryAfterMs } from "../../gateway/lane.ts";
import { BASH, bash, inOrder, rig, until, user } from "./rig.ts";

const usd = (amount) => ({ budget: { amount, currency: "USD" } });
const spentBy = (rows) => rows.reduce((sum, row) => sum.plus(chargeOf(row)), new Big(0)).toFixed();
const NEVER = new Promise(() => {});

/** The dearest honest provider: a token for each byte of text, and every output token that it may use. */
const greedy = ({ messages, settings }) => ({
  text: "ok",
  usage: { input: Buffer.byteLength(messages[0].parts[0].text), output: settings.maxOutputTokens * settings.choices },
  delayMs: 2,
});
const billOf = ({ requests }) =>
  requests.reduce((sum, { usage }) => sum.plus(usage.input * 3 + usage.output * 15), new Big(0)).div(1e6);

describe("the grid's budget", () => {
  test("holds for eight requests at once with money for one", async () => {
    const { open, provider, gateway } = await rig(greedy, usd("0.02"));
    const trials = Array.from({ length: 8 }, () => open());
    const answers = await Promise.all(trials.map(({ ask }) => ask({ max_tokens: 1000 })));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, ...Array(7).fill(402)]);
    expect(billOf(provider).toFixed()).toBe("0.015006");
    expect(gateway.balance).toEqual({ spent: "0.015006", reserved: "0" });
    const { session, chat } = trials[answers.findIndex(({ status }) => status === 402)];
    expect((await chat()).headers.get("x-should-retry")).toBe("false");
    expect(session.stopped.aborted).toBe(true);
    expect(await session.close()).toMatchObject({ ending: { label: "budget" }, metered: { requests: 0 } });
  });

  test("holds for any mix of requests", async () => {
    const request = fc.record({
      size: fc.integer({ min: 1, max: 5000 }),
      max_tokens: fc.integer({ min: 1, max: 20_000 }),
      n: fc.integer({ min: 1, max: 3 }),
    });
    const trial = fc.array(request, { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(fc.array(trial, { maxLength: 6 }), fc.nat(50), async (trials, cents) => {
      const { open, provider, gateway } = await rig(greedy, usd(String(cents / 100)));
      const run = async (requests) => {
        const { ask } = open();
        for (const { size, ...body } of requests) await ask({ ...body, messages: [user("é".repeat(size))] });
      };
      await Promise.all(trials.map(run));
      expect(billOf(provider).toNumber()).toBeLessThanOrEqual(cents / 100);
      expect(gateway.balance).toEqual({ spent: billOf(provider).toFixed(), reserved: "0" });
    });
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });

  test("makes requests wait for each other rather than refusing or changing them", async () => {
    const { open, provider } = await rig(() => ({ text: "ok", usage: { output: 1 }, delayMs: 20 }), usd("0.02"));
    const trials = Array.from({ length: 4 }, () => open());
    await Promise.all(trials.map(({ ask }) => ask({ max_tokens: 1000 })));
    expect(provider.requests.map(({ body }) => body.max_tokens)).toEqual([1000, 1000, 1000, 1000]);
    expect(Math.max(...trials.map(({ session }) => session.queuedMs))).toBeGreaterThan(20);
  });

  test.each([{ max_tokens: 256_000 }, {}])("when small, still pays for a request with %o", async (body) => {
    const { open, provider } = await rig(() => ({ text: "ok", usage: { output: 10 } }), usd("0.05"));
    const { session, ask, rows } = open();
    expect((await ask(body)).status).toBe(200);
    expect((await session.close()).ending).toBeUndefined();
    const sent = provider.requests[0].body.max_tokens;
    expect(sent).toBeGreaterThan(3000);
    expect(sent).toBeLessThan(3334);
    expect(rows()).toMatchObject([{ cap_lowered: true, max_output_tokens: sent }]);
  });

  test.each([
    [256_000, "budget"],
    [1000, "truncation"],
  ])("a reply that hits its cap, when the harness asked for %i, is %s", async (max_tokens, label) => {
    const { session, ask } = (await rig(() => ({ text: "and then", stop: "length" }), usd("0.05"))).open();
    await ask({ max_tokens });
    expect(session.stopped.aborted).toBe(label === "budget");
    expect((await session.close()).ending.label).toBe(label);
  });

  test("does not hold a long conversation's bytes as if each were a token", async () => {
    const { open } = await rig(() => ({ ...bash("ls"), usage: { cache_read: 25_000 } }), usd("10"));
    const { turn, lines } = open();
    const messages = [user("word ".repeat(20_000))];
    await turn(messages, { max_tokens: 1 });
    await turn(messages, { max_tokens: 1 });
    const [first, second] = lines.filter((row) => !row.ended_at).map((row) => Number(row.cost_ceiling));
    expect(second).toBeLessThan(first / 3);
    expect(second).toBeGreaterThan((25_000 * 3.75) / 1e6);
  });

  test("holds nothing after 100 cancelled requests, and counts what they may have cost", async () => {
    const { open, gateway, provider } = await rig(() => ({ text: "ok", holdEnd: NEVER }), usd("100"));
    const { session, chat, rows } = open();
    const cancel = async () => (await chat({ stream: true, max_tokens: 256_000 })).body.cancel();
    await Promise.all(Array.from({ length: 100 }, cancel));
    expect((await session.close()).metered).toMatchObject({ incomplete_requests: 100, cost: null });
    expect(provider.requests).toHaveLength(100);
    expect(gateway.balance).toEqual({ reserved: "0", spent: spentBy(rows()) });
    expect(rows().every((row) => Number(row.cost_ceiling) > 0 && Number(row.cost_ceiling) < 1)).toBe(true);
  });

  test.each([
    [{ stream: false }, {}],
    [{ stream: true }, { bills_after_hangup: true }],
  ])("counts in full a lost request that the provider may finish: %o %o", async (body, model) => {
    const { open, gateway } = await rig(() => ({ text: "ok", fault: "cut" }), { ...usd("100"), model });
    await open().ask({ ...body, max_tokens: 100_000 });
    expect(Number(gateway.balance.spent)).toBeGreaterThan(1.5);
  });

  test("a request cancelled in the queue costs nothing and blocks nobody", async () => {
    const { open, gateway, provider } = await rig(inOrder({ fault: "hang" }, { text: "ok" }), usd("0.025"));
    const [first, second, third] = [open(), open(), open()];
    void first.ask({ max_tokens: 1000 });
    await until(() => provider.requests.length === 1);
    void second.ask({ max_tokens: 1000 });
    await until(() => second.session.queuedMs > 0);
    const small = third.ask({ max_tokens: 10 });
    expect((await second.session.close()).metered.requests).toBe(0);
    expect((await small).status).toBe(200);
    await first.session.close();
    expect(gateway.balance.reserved).toBe("0");
  });

  test("counts what was spent before a resume, requests in flight at a crash included", async () => {
    const before = await rig(inOrder({ text: "ok", usage: { output: 1000 } }, { fault: "hang" }), usd("0.035"));
    const { ask, rows } = before.open();
    await ask({ max_tokens: 1000 });
    void ask({ max_tokens: 1000 });
    await until(() => rows().length === 2);
    const spent = spentBy(rows());
    expect(Number(spent)).toBeGreaterThan(0.03);
    expect((await (await rig(greedy, { ...usd("0.035"), spent })).open().ask({ max_tokens: 1000 })).status).toBe(402);
    expect((await (await rig(greedy, { ...usd("0.06"), spent })).open().ask({ max_tokens: 1000 })).status).toBe(200);
  });

  test("a long stream raises the ceiling that a crash would leave", async () => {
    const { chat, lines } = (await rig(() => ({ text: "ok", holdEnd: NEVER }), usd("100"))).open();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    await chat({ stream: true, max_tokens: 100_000 });
    vi.advanceTimersByTime(240_000);
    vi.useRealTimers();
    expect(lines.map((row) => Math.floor(row.cost_ceiling * 10))).toEqual([2, 4, 9, 15]);
  });

  test("refuses a model with no price, or one in another currency", async () => {
    expect((await rig(greedy, { ...usd("1"), model: { tariff: undefined } })).open).toThrow("has no price");
    expect((await rig(greedy, { budget: { amount: "1", currency: "CNY" } })).open).toThrow("priced in USD");
  });
});

describe("a trial's limits", () => {
  test.each([
    [{ requests: 2 }, "2 requests"],
    [{ tokens: 2000 }, "2000 tokens"],
    [{ cost: "0.009" }, "$0.009"],
  ])("%o ends it", async (limits, named) => {
    const { open, provider } = await rig(() => ({ ...bash("ls"), usage: { input: 1000, output: 100 } }));
    const { session, turn, ask, calls } = open({ limits });
    const messages = [user("go")];
    await turn(messages);
    await turn(messages);
    expect(session.stopped.aborted).toBe(false);
    expect([(await ask({ messages })).status, session.stopped.aborted]).toEqual([402, true]);
    expect((await session.close()).ending).toEqual({
      label: "limit",
      detail: `The trial reached its limit of ${named}.`,
    });
    expect(provider.requests).toHaveLength(2);
    expect((await calls()).map(({ result }) => result)).toEqual(Array(2).fill('ran {"command":"ls"}'));
  });

  test("a looping harness stops at 1,000 requests, and a broken provider is still to blame", async () => {
    const { open, provider } = await rig(() => ({ status: 500 }));
    const { session, ask } = open();
    while (!session.stopped.aborted) await ask();
    expect(provider.requests).toHaveLength(1000);
    expect((await session.close()).ending.label).toBe("provider");
  });
});

test("nothing is sent that could not be recorded", async () => {
  const { open, provider, gateway } = await rig(greedy, usd("1"));
  const full = new Error("ENOSPC");
  const onRequest = () => {
    throw full;
  };
  const { session, ask } = open({ onRequest });
  expect([(await ask()).status, session.stopped.aborted]).toEqual([402, true]);
  await expect(session.close()).rejects.toBe(full);
  expect([provider.requests, gateway.balance]).toEqual([[], { spent: "0", reserved: "0" }]);
});

describe("a provider's pace", () => {
  test("its concurrency limit holds across trials", async () => {
    let [inFlight, most] = [0, 0];
    const script = async () => {
      most = Math.max(most, ++inFlight);
      await setTimeout(30);
      inFlight--;
      return { text: "ok" };
    };
    const { open, provider } = await rig(script, { model: { concurrency: 2 } });
    await Promise.all(Array.from({ length: 8 }, () => open().ask()));
    expect([most, provider.requests.length]).toEqual([2, 8]);
  });

  test("a harness's own wait after a fault is not the agent's time, and its work after a reply is", async () => {
    const watcher = { patienceMs: 60_000, onOutage() {}, onHopeless() {} };
    const { open } = await rig(inOrder({ text: "Half", fault: "cut" }, { text: "ok" }), { watcher });
    const { ask, session } = open();
    const excusedAfter = async (waitMs) => {
      await setTimeout(waitMs);
      await ask({ stream: true, tools: [BASH] });
      return session.queuedMs;
    };
    await excusedAfter(0);
    const excused = await excusedAfter(800);
    expect(excused).toBeGreaterThan(790);
    expect(await excusedAfter(800)).toBeLessThan(excused + 400);
  });

  test("Retry-After holds every trial back, and is not the agent's time", async () => {
    const next = inOrder({ status: 429, headers: { "retry-after-ms": "300" } }, { text: "ok" });
    const arrivals = [];
    const { open } = await rig(() => arrivals.push(performance.now()) && next());
    const [first, second] = [open(), open()];
    const answer = first.ask();
    await until(() => first.rows()[0]?.http_status);
    expect([(await second.ask()).status, (await answer).status]).toEqual([200, 200]);
    expect(arrivals[1] - arrivals[0]).toBeGreaterThan(295);
    expect(first.session.queuedMs).toBeGreaterThan(200);
    expect(await first.session.close()).toMatchObject({ ending: undefined, metered: { requests: 2, turns: 1 } });
  });

  test.each([
    ["0", 4],
    ["3600", 1],
  ])("the harness is told of a Retry-After of %s after %i tries", async (seconds, tries) => {
    const { open, provider } = await rig(() => ({ status: 429, headers: { "retry-after": seconds } }));
    const response = await open().chat();
    expect([response.status, response.headers.get("retry-after"), provider.requests.length]).toEqual([
      429,
      seconds,
      tries,
    ]);
  });

  test("reads each spelling of a wait", () => {
    expect(retryAfterMs({ "retry-after": "1.5" }, "")).toBe(1500);
    expect(retryAfterMs({ "retry-after": "Mon, 01 Jan 2001 00:00:00 GMT" }, "")).toBe(0);
    expect(retryAfterMs({}, '{"retryDelay": "34s"}')).toBe(34_000);
    expect(retryAfterMs({ "retry-after": "soon" }, "")).toBeUndefined();
    expect(retryAfterMs({}, "")).toBeUndefined();
  });
});
