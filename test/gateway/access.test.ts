import { readFileSync } from "node:fs";
import { request } from "node:http";
import { duplexPair } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Redactor } from "../../gateway/redact.ts";
import { hideInText } from "../../support/hide-values.ts";
import { KEY, rawProvider, rig, until, user } from "./rig.ts";

/** A connection as a sandbox gives it: a plain Duplex. */
function throughSandbox(session, token, body = {}) {
  const [inside, outside] = duplexPair();
  session.accept(outside);
  const options = { method: "POST", path: "/v1/chat/completions", headers: { "x-api-key": token } };
  const response = new Promise((resolve, reject) => {
    request({ ...options, createConnection: () => inside }, resolve)
      .on("error", reject)
      .end(JSON.stringify({ model: "m", messages: [user("hi")], ...body }));
  });
  return { inside, outside, response };
}

describe("a token", () => {
  test("is good for its own model, endpoints and lifetime only", async () => {
    const { open, provider } = await rig(() => ({ text: "ok" }));
    const { session, ask, post } = open();
    expect((await ask({}, { headers: { authorization: "Bearer other" } })).status).toBe(401);
    expect((await ask({ model: "dearer" })).status).toBe(403);
    expect((await ask({ models: ["dearer"] })).status).toBe(403);
    expect((await ask({ service_tier: "priority" })).status).toBe(400);
    expect((await post("/v1/files", { model: "m" })).status).toBe(404);
    expect((await post("/v1/chat/completions", undefined, { method: "GET" })).status).toBe(404);
    expect(provider.requests).toEqual([]);
    expect((await ask()).status).toBe(200);
    expect((await session.close()).ending).toEqual({ label: "setup", detail: expect.stringContaining('"dearer"') });
    expect((await ask()).status).toBe(401);
    expect(provider.requests).toHaveLength(1);
  });

  test("works over a sandbox's connection, and no other trial's does", async () => {
    const { open } = await rig(() => ({ text: "through" }));
    const [{ session }, other] = [open(), open()];
    const own = throughSandbox(session, session.token, { stream: true });
    expect(await text(await own.response)).toContain("through");
    expect((await throughSandbox(session, other.session.token).response).statusCode).toBe(401);
    await session.close();
    expect(own.outside.destroyed).toBe(true);
  });

  test("a sandbox's connection that ends is a hang-up", async () => {
    const { session, rows } = (await rig(() => ({ text: "ok", holdEnd: new Promise(() => {}) }))).open();
    const { inside, response } = throughSandbox(session, session.token, { stream: true });
    (await response).on("error", () => {});
    inside.end();
    await until(() => rows()[0].ended_at);
    expect(rows()).toMatchObject([{ complete: false, error: "The harness hung up." }]);
  });

  test("a harness that was only ever refused is a fault of the set-up", async () => {
    const { session, ask } = (await rig(() => ({ text: "ok" }))).open();
    await ask({ model: "claude-haiku" });
    expect((await session.close()).ending).toEqual({ label: "setup", detail: expect.stringContaining("claude-haiku") });
  });
});

test.each([
  ["not JSON", "{", {}, 400],
  ["not UTF-8", Buffer.from('{"model":"m","x":"\xff"}', "latin1"), {}, 400],
  ["nested too deep", `{"model":"m","x":${"[".repeat(1e5)}${"]".repeat(1e5)}}`, {}, 400],
  ["compressed", "x", { "content-encoding": "zstd" }, 415],
  ["over 64 MiB", Buffer.alloc(64 * 2 ** 20 + 1), {}, 413],
])("a body that is %s is refused", async (_, body, headers, status) => {
  const { open, provider } = await rig(() => ({ text: "ok" }));
  const { post, ask } = open();
  expect((await post("/v1/chat/completions", body, { headers })).status).toBe(status);
  expect(provider.requests).toEqual([]);
  expect((await ask()).status).toBe(200);
});

describe("the key", () => {
  const event = (delta) => `data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`;

  async function everythingSeen(provider, key = KEY) {
    const { session, chat, lines, calls, trajectoryPath } = (await rig(provider, { key })).open();
    const response = await chat({ stream: true });
    const inSandbox = JSON.stringify([...response.headers]) + (await response.text());
    return {
      inSandbox,
      inFiles: JSON.stringify([await session.close(), lines, await calls()]) + readFileSync(trajectoryPath),
    };
  }

  test.each([KEY, "secret"])("is taken out of an error that echoes it (%s)", async (key) => {
    const message = `Bad key ${key}, ${encodeURIComponent(key)}`;
    const provider = await rawProvider((_, response) =>
      response.writeHead(401, { "x-echo": key }).end(JSON.stringify({ error: { message } }).replaceAll("/", "\\/")),
    );
    for (const seen of Object.values(await everythingSeen(provider, key))) {
      expect(seen).toContain("Bad key [redacted], [redacted]");
      expect(seen).not.toContain(key.slice(-6));
    }
  });

  test("is taken out of a stream that splits it", async () => {
    const provider = await rawProvider(async (_, response) => {
      const whole = event({ content: `one ${KEY} ` });
      response.write(whole.slice(0, whole.indexOf(KEY) + 9));
      await setTimeout(20);
      response.write(whole.slice(whole.indexOf(KEY) + 9));
      response.end(`${event({ content: KEY.slice(0, 9) })}${event({ content: KEY.slice(9) })}data: [DONE]\n\n`);
    });
    const { inSandbox, inFiles } = await everythingSeen(provider);
    expect(inSandbox).toContain("one [redacted] ");
    expect(inFiles).toContain("one [redacted] [redacted]");
    expect(inSandbox + inFiles).not.toContain(KEY);
  });

  test("is taken out however a stream is cut into chunks", () => {
    const piece = fc.oneof(fc.constantFrom(KEY, KEY.slice(0, 7), "s", "é"), fc.string());
    const property = fc.property(fc.array(piece), fc.integer({ min: 1, max: 50 }), (pieces, size) => {
      const [bytes, stream, out] = [Buffer.from(pieces.join("")), new Redactor(KEY).stream(), []];
      for (let at = 0; at < bytes.length; at += size) out.push(stream.push(bytes.subarray(at, at + size)));
      expect(String(Buffer.concat([...out, stream.flush()]))).toBe(pieces.join("").replaceAll(KEY, "[redacted]"));
    });
    fc.assert(property, { seed: 1 });
  });

  test("is taken out of a request that shares its start with the last", async () => {
    const { open, provider } = await rig(() => ({ text: "ok" }));
    const { ask } = open();
    for (const text of [KEY.slice(0, -1), KEY, `${KEY} again`]) await ask({ messages: [user(text)] });
    const sent = provider.requests.map(({ text }) => JSON.parse(text).messages[0].content);
    expect(sent).toEqual([KEY.slice(0, -1), "[redacted]", "[redacted] again"]);
  });

  test("and a task's secrets are taken out of a request in each spelling, as they are out of files", async () => {
    const secret = 'pässword-1/"2"';
    const spellings = [
      ...[secret, "p%C3%A4ssword-1%2F%222%22", 'pässword-1/\\"2\\"', 'pässword-1\\/\\"2\\"'],
      ...['p\\u00e4ssword-1/\\"2\\"', 'p\\u00e4ssword-1\\/\\"2\\"'],
    ];
    const { open, provider } = await rig(() => ({ text: "ok" }));
    await open({ secrets: ["ssword-1", secret] }).ask({ messages: spellings.map(user) });
    expect(provider.requests[0].body.messages).toEqual(spellings.map(() => user("[redacted]")));
    expect(hideInText(spellings.join(""), { PART: "ssword-1", S: secret, NONE: "" })).toBe("[S]".repeat(6));
  });

  test("that is a plain word stays in what the model reads and writes", async () => {
    const { open, provider } = await rig(() => ({ text: "run ollama" }), { key: "ollama" });
    expect((await open().ask({ messages: [user("install ollama")] })).text).toContain("run ollama");
    expect(provider.requests[0].text).toContain("install ollama");
  });

  test("never follows a redirect", async () => {
    const elsewhere = await rawProvider((_, response) => response.end());
    const provider = await rawProvider((_, response) => response.writeHead(307, { location: elsewhere.origin }).end());
    const { session, ask } = (await rig(provider)).open();
    expect((await ask()).status).toBe(502);
    expect((await session.close()).ending).toMatchObject({ label: "provider", permanent: true });
    expect(elsewhere.requests).toEqual([]);
  });
});
