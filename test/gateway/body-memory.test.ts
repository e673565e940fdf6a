import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { BodyMemory } from "../../gateway/body-memory.ts";
import { readExchanges } from "../../gateway/recorded.ts";
import { sharedEnds } from "../../results/delta.ts";
import { rawProvider, rig, user } from "./rig.ts";

test("a body's memory is used again only once it is given back and forgotten, and the old body is then empty", () => {
  const remembered = [];
  const memory = new BodyMemory(() => remembered);
  const [size, loans] = [700_000, [memory.loan(), memory.loan(), memory.loan()]];
  const [done, kept, open] = loans.map((loan, index) => loan.concat([Buffer.alloc(size, index + 1)]));
  remembered.push(kept);
  loans[0].giveBack();
  loans[1].giveBack();
  const next = memory.loan().concat([Buffer.alloc(size - 2, 9), Buffer.from([8])]);
  expect([...new Uint8Array(next.buffer, size - 3, 3)]).toEqual([9, 8, 1]);
  expect([done.length, next.length]).toEqual([0, size - 1]);
  expect([kept.equals(Buffer.alloc(size, 2)), open.equals(Buffer.alloc(size, 3))]).toEqual([true, true]);

  const twin = Buffer.from(kept);
  expect(sharedEnds(twin, kept).prefix).toBe(size);
  remembered.pop();
  loans[2].giveBack();
  expect(sharedEnds(twin, kept)).toEqual({ prefix: 0, suffix: 0 });
});

test("large requests of trials and subagents at once, some sent twice, reach the provider and the record exactly", async () => {
  const reply = { choices: [{ message: { content: "ok" }, finish_reason: "stop" }] };
  const provider = await rawProvider((_, response, serial) =>
    serial % 17 === 0
      ? response.writeHead(429, { "retry-after-ms": "1" }).end("{}")
      : response.end(JSON.stringify({ ...reply, usage: { prompt_tokens: 9, completion_tokens: 1 } })),
  );
  const { open } = await rig(provider);
  const digests = (bodies) => bodies.map((body) => hash("sha1", body)).sort();
  const trials = [{}, { top_p: 0.5 }, { temperature: 1 }].map(async (pins, trial) => {
    const { session, post, trajectoryPath } = open({ pins });
    const asked = [];
    const converse = async (agent) => {
      const messages = [user(`trial ${trial}, agent ${agent} ✓ `.repeat(4000))];
      for (let turn = 0; turn < 12; turn++) {
        messages.push(user(`${trial}${agent}${turn} `.repeat(200)));
        asked.push(JSON.stringify({ model: "m", messages }));
        await (await post("/v1/chat/completions", asked.at(-1))).text();
      }
    };
    await Promise.all([1, 2].map(converse));
    await session.close();
    const exchanges = [...readExchanges(trajectoryPath)];
    expect([...new Set(digests(exchanges.map(({ received }) => received.body)))]).toEqual(digests(asked));
    for (const { received, sent } of exchanges) {
      expect(String(sent.body) === JSON.stringify({ ...JSON.parse(received.body), ...pins })).toBe(true);
    }
    return exchanges.map(({ sent }) => sent.body);
  });
  const recorded = (await Promise.all(trials)).flat();
  expect(digests(recorded)).toEqual(digests(provider.requests.map(({ text }) => text)));
});
