// An MCP server on stdio. Given a port, it also serves streamable HTTP at /mcp and the older SSE transport at /sse.
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

const says = (text) => ({ content: [{ type: "text", text }] });
let count = 0;
let secret;

function server() {
  const mcp = new McpServer({ name: "test", version: "1" }, { instructions: "Add before you count." });
  const sum = { inputSchema: z.object({ a: z.number(), b: z.number() }), outputSchema: z.object({ sum: z.number() }) };
  mcp.registerTool("add", { description: "Adds.", ...sum }, ({ a, b }) => ({
    ...says(`${a + b}`),
    structuredContent: { sum: a + b },
  }));
  mcp.registerTool("count", {}, () => says(`${++count}`));
  mcp.registerTool("who.am.i", {}, () => says(`${process.cwd()} ${process.env.GREETING} ${secret}`));
  mcp.registerTool("picture", {}, () => ({ content: [{ type: "image", data: "AAAA", mimeType: "image/png" }] }));
  mcp.registerTool("flood", {}, () => says("x".repeat(3_000_000)));
  mcp.registerTool("fail", {}, () => ({ ...says("It broke."), isError: true }));
  mcp.registerTool("hang", {}, () => new Promise(() => {}));
  mcp.registerTool("die", {}, () => process.exit(3));
  return mcp;
}

function listen(port) {
  const streamable = toNodeHandler(createMcpHandler(server));
  let sse;
  const http = createServer(async (request, response) => {
    secret = request.headers["x-secret"];
    if (request.url === "/mcp") return response.writeHead(307, { location: "/mcp/" }).end();
    if (request.url === "/mcp/") return streamable(request, response);
    if (request.url === "/messages") {
      sse.onmessage(await json(request));
      return response.writeHead(202).end();
    }
    // The SDK no longer has this transport's server.
    const emit = (event, data) => response.write(`event: ${event}\ndata: ${data}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    sse = { start() {}, close() {}, send: async (message) => void emit("message", JSON.stringify(message)) };
    await server().connect(sse);
    emit("endpoint", "/messages");
  });
  http.listen(port, "127.0.0.1");
}

process.stdout.write("A banner, which is not JSON.\n");
process.stderr.write("A line for the log.\n");
process.stdin.on("end", () => {
  if (process.env.SAVE_TO) writeFileSync(process.env.SAVE_TO, `${count}`);
  process.exit();
});
if (process.env.PORT) listen(Number(process.env.PORT));
serveStdio(server, { legacy: process.env.LEGACY ?? "serve" });
