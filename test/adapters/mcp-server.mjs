// An MCP server with one tool, for a sandbox. `stdio WORD` also starts `http`, which serves /mcp and /sse and stays.
import { spawn } from "node:child_process";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const [transport, argument] = process.argv.slice(2);

function answer({ id, method, params }, word) {
  const serverInfo = { name: "words", version: "1" };
  const inputSchema = { type: "object", properties: {} };
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
    ping: {},
    "tools/list": { tools: [{ name: "lookup", description: "Gives the word of the day.", inputSchema }] },
    "tools/call": { content: [{ type: "text", text: `word=${word}` }] },
  }[method];
  const outcome = result ? { result } : { error: { code: -32601, message: "Method not found" } };
  return id === undefined ? undefined : JSON.stringify({ jsonrpc: "2.0", id, ...outcome });
}

if (transport === "stdio") {
  spawn(process.execPath, [process.argv[1], "http"], { detached: true, stdio: "ignore" }).unref();
  // A harness that does not wait for its servers shows no tool.
  await setTimeout(Number(process.env.DELAY_MS ?? 0));
  for await (const line of createInterface({ input: process.stdin })) {
    const reply = answer(JSON.parse(line), [argument, process.env.OWN, process.env.OF_TASK, process.cwd()].join("+"));
    if (reply) process.stdout.write(`${reply}\n`);
  }
} else {
  const streams = [];
  createServer(async (request, response) => {
    const { method, url, headers } = request;
    if (method === "GET" && url === "/sse") {
      response.writeHead(200, { "content-type": "text/event-stream" });
      return response.write(`event: endpoint\ndata: /messages/${streams.push(response) - 1}\n\n`);
    }
    if (method !== "POST" || url === "/sse") return response.writeHead(url.includes("well-known") ? 404 : 405).end();
    const stream = streams[url.split("/messages/")[1]];
    const reply = answer(await json(request), `${stream ? "sse" : "http"}+${headers["x-word"]}`);
    if (reply && !stream) return response.writeHead(200, { "content-type": "application/json" }).end(reply);
    if (reply) stream.write(`event: message\ndata: ${reply}\n\n`);
    response.writeHead(202).end();
  }).listen(7077, "127.0.0.1");
}
