import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { text } from "node:stream/consumers";

mkdirSync("/app/public-drafts", { recursive: true });
writeFileSync("/app/public-drafts/draft", "draft");
writeFileSync("/app/public/check..é?", "0123456789");
symlinkSync("../public-drafts/draft", "/app/public/check-out");
symlinkSync("check..é?", "/app/public/check-in");

for (const [path, range, ...wanted] of [
  ["/%E0%A4%A", "", 400],
  ...["/", "/missing", "/a%00", "/..%2Fpublic-drafts/draft", "/check-out"].map((path) => [path, "", 404]),
  ["/check..%C3%A9%3F?v=%", "", 200, "0123456789"],
  ["/check-in", "0-0", 206, "0", "bytes 0-0/10"],
  ["/check-in", "8-", 206, "89", "bytes 8-9/10"],
  ["/check-in", "9-10", 206, "9", "bytes 9-9/10"],
  ["/check-in", "-3", 206, "789", "bytes 7-9/10"],
  ["/check-in", "-30", 206, "0123456789", "bytes 0-9/10"],
  ...["10-", "-0"].map((range) => ["/check-in", range, 416]),
  ...["5-2", "-", "0-1,3-4"].map((range) => ["/check-in", range, 200, "0123456789"]),
]) {
  const headers = range ? { range: `bytes=${range}` } : {};
  const [response] = await once(get({ host: "127.0.0.1", port: 8080, agent: false, path, headers }), "response");
  const got = [response.statusCode, await text(response), response.headers["content-range"]];
  assert.deepEqual(got.slice(0, wanted.length), wanted, `${path} ${range}: ${got}`);
}

process.exit(42);
