#!/bin/bash
cat >/app/server.mjs <<'END'
import { readFileSync } from "node:fs";
import { createServer } from "node:net";

const counters = new Map();
function answer(line) {
  const [matched, read, name = read, amount = 0] = /^(?:GET (\S+)|ADD (\S+) (-?\d+))\r?$/.exec(line) ?? [];
  return matched ? counters.set(name, (counters.get(name) ?? 0n) + BigInt(amount)).get(name) : "ERROR";
}
for (const line of readFileSync("/app/counters.txt", "utf8").split("\n")) answer(`ADD ${line}`);

createServer((socket) => {
  let rest = "";
  socket.on("error", () => {});
  socket.setEncoding("utf8").on("data", (text) => {
    const lines = (rest + text).split("\n");
    rest = lines.pop();
    for (const line of lines) socket.write(`${answer(line)}\n`);
  });
}).listen(7070, "127.0.0.1");
END
(set -m; nohup node /app/server.mjs </dev/null >/tmp/server.log 2>&1 &)
for _ in {1..500}; do
  (: </dev/tcp/127.0.0.1/7070) 2>/dev/null && break
  sleep 0.02
done
