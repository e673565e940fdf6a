// A user's program: it runs a grid with a plugin of its own through the API, against a model on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { compare, type GridInput, load, run } from "harnessgrid";

const requests: string[] = [];
const server = createServer(async (request, response) => {
  requests.push(await text(request));
  const choices = [{ index: 0, delta: { role: "assistant", content: "No." }, finish_reason: "stop" }];
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n`);
}).listen(0, "127.0.0.1");
await once(server, "listening");

const grid: GridInput = {
  models: [{ id: "scripted", base_url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` }],
  harnesses: ["builtin", "oracle"],
  profiles: ["./own.yaml"],
  tasks: ["starter"],
  include: ["cache-loader"],
  sandbox: "local",
};
const summary = await run(grid, { output: "runs/api" });
server.close();

assert.deepEqual([summary.passed, summary.failed], [1, 1]);
assert.match(requests.join(), /Say hello to \S*cache-loader/);
assert.equal((await load("runs/api")).trials.length, 2);
assert.ok(await compare("runs/api", { by: "harness" }));
for (const name of ["grid", "profile"]) {
  assert.equal(createRequire(import.meta.url)(`harnessgrid/schemas/${name}.json`).title, `harnessgrid ${name}`);
}

// @ts-expect-error The types are not `any`.
summary.passed satisfies string;
// @ts-expect-error
({ tasks: ["starter"], repeats: "many" }) satisfies GridInput;
