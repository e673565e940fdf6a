import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readExchanges } from "../../gateway/recorded.ts";
import { toParts } from "../../results/delta.ts";
import { readTrajectory, TrajectoryWriter } from "../../results/trajectory.ts";
import { piecesOf } from "../../results/trajectory-decoder.ts";
import { scratch } from "../support/cli.ts";
import { bash, rig, user } from "./rig.ts";

const words = fc.sample(fc.lorem({ maxCount: 40 }), { seed: 1, numRuns: 2000 });
const stored = (text) => ({ protocol: "p", path: "/", headers: {}, body: Buffer.from(text) });

test("200 turns take at most 3 times the last request, and every request can be rebuilt", async () => {
  const script = ({ messages: { length } }) => ({ reasoning: words[length], ...bash(`grep "${words[length + 1]}"`) });
  const { open, provider } = await rig(script, { model: { id: "deepseek/deepseek-flash" } });
  const { session, turn, ask, trajectoryPath } = open({ pins: { effort: "max", top_p: 0.95 } });
  const messages = [user("go")];
  for (let count = 0; count < 200; count++) {
    if (count % 20 === 0) await ask({ messages: [user(`A title for ${words[count]}`)], stream: true });
    await turn(messages, {}, () => `${words[1000 + count]}\n"ok" ✓`);
  }
  await session.close();

  const exchanges = [...readExchanges(trajectoryPath)];
  expect(exchanges.map(({ sent }) => String(sent.body))).toEqual(provider.requests.map(({ text }) => text));
  const last = exchanges.at(-1);
  expect(JSON.parse(last.received.body).messages).toEqual(messages.slice(0, -2));
  expect(last.reply).toMatchObject({ stop: "tool-calls", parts: [{ type: "reasoning" }, { name: "bash" }] });
  expect(statSync(trajectoryPath).size / last.received.body.length).toBeLessThan(3);
});

test("moving cache marks, a changing preamble, pruned history and parallel subagents cost little", () => {
  const path = join(scratch(), "trajectory.jsonl");
  const writer = new TrajectoryWriter(path);
  const bodyOf = (agent, turns) => {
    const messages = Array.from({ length: turns }, (_, turn) => ({
      text: turn === 50 && turns > 100 ? "[pruned]" : `${agent} ${words[agent * 200 + turn].repeat(4)}`,
      cache_control: turn >= turns - 2 ? { type: "ephemeral" } : undefined,
    }));
    return JSON.stringify({ agent: words[agent], now: turns * 7919, messages, tools: words.slice(1900) });
  };
  const bodies = Array.from({ length: 600 }, (_, index) => bodyOf(index % 3, 1 + Math.floor(index / 3)));
  for (const [index, body] of bodies.entries()) {
    const request = stored(body);
    writer.request(index + 1, request, request);
    writer.reply(index + 1, {});
  }
  writer.close();
  expect([...readTrajectory(path)].every(({ sent }, index) => String(sent.body) === bodies[index])).toBe(true);
  expect(statSync(path).size / bodies.slice(-3).join("").length).toBeLessThan(2);
});

test("a killed writer leaves its requests readable, and damage is named", () => {
  const path = join(scratch(), "trajectory.jsonl");
  const writer = new TrajectoryWriter(path);
  for (const request of [1, 2]) writer.request(request, stored(words[request]), stored(words[request]));
  writer.reply(2, { said: "ok" });
  writer.close();
  appendFileSync(path, '{"reply":1,"sa');
  expect([...readTrajectory(path)]).toMatchObject([
    { request: 2, reply: { said: "ok" } },
    { request: 1, reply: null, received: stored(words[1]) },
  ]);
  appendFileSync(path, "\n");
  expect(() => [...readTrajectory(path)]).toThrow(`${path}:4:`);
});

const texts = fc
  .array(fc.oneof(fc.constantFrom(...words.slice(0, 4), "é".repeat(30), "è", "😀".repeat(20), "😁"), fc.string()))
  .map((pieces) => pieces.join(""));

test("any text is rebuilt from its difference to any others", () => {
  const property = fc.property(texts, texts, texts, (target, ...others) => {
    const sources = others.map((text) => Buffer.from(text));
    const parts = JSON.parse(JSON.stringify(toParts(Buffer.from(target), ...sources)));
    expect(Buffer.concat(piecesOf(parts, sources))).toEqual(Buffer.from(target));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("any requests, translated or not, come back byte for byte", () => {
  const dir = scratch();
  let files = 0;
  const exchange = fc.tuple(texts, texts, fc.constantFrom("p", "q"));
  const property = fc.property(fc.array(exchange, { maxLength: 60, size: "max" }), (exchanges) => {
    const path = join(dir, `${files++}.jsonl`);
    const writer = new TrajectoryWriter(path);
    const written = exchanges.map(([received, sent, protocol], index) => {
      const entry = { request: index + 1, received: stored(received), sent: { ...stored(sent), protocol } };
      writer.request(entry.request, entry.received, entry.sent);
      return { ...entry, reply: null };
    });
    writer.close();
    expect([...readTrajectory(path)]).toEqual(written);
  });
  fc.assert(property, { seed: 1, numRuns: 15 });
});

test("a block that moved is found behind any amount of new text", () => {
  const noise = (seed, length) =>
    fc.sample(fc.base64String({ minLength: 100 }), { seed, numRuns: length / 100 }).join("");
  const moved = noise(1, 20_000);
  const [base, target] = [`a${moved}a`, `b${noise(2, 300_000)}${moved}b`].map((text) => Buffer.from(text));
  const parts = toParts(target, base);
  expect(parts).toContainEqual([0, 1, moved.length]);
  expect(Buffer.concat(piecesOf(parts, [base])).equals(target)).toBe(true);
});
