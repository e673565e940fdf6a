import assert from "node:assert/strict";
import { readEvents } from "/app/events.mjs";

const bytes = Buffer.from(
  "\ufeffid: 7\r\ndata:  é😀: x \r\n: ping\r\ndata:\ufeffb\u2028c\r\n\r\nevent: lost\n\ndata\n\n" +
    "event:tick\rid\r data: no\rdata: 1\r\rdata: cut short\n",
);
const wanted = [
  { type: "message", data: " é😀: x \n\ufeffb\u2028c", id: "7" },
  { type: "message", data: "", id: "7" },
  { type: "tick", data: "1", id: "" },
];

async function* cut(size, gaps) {
  for (let at = 0; at < bytes.length; at += size) {
    yield new Uint8Array(bytes.subarray(at, at + size));
    if (gaps) yield new Uint8Array();
  }
}
for (const gaps of [false, true]) {
  for (const size of [1000, 7, 5, 3, 2, 1]) {
    const events = [];
    for await (const event of readEvents(cut(size, gaps))) events.push(event);
    assert.deepEqual(events, wanted, `chunks of ${size}${gaps ? " and empty ones" : ""}: ${JSON.stringify(events)}`);
  }
}

let closed = false;
async function* live() {
  try {
    yield Buffer.from("data: now\r\r");
    assert.fail("an event waited for the next chunk");
  } finally {
    closed = true;
  }
}
const reader = readEvents(live())[Symbol.asyncIterator]();
assert.equal((await reader.next()).value.data, "now");
await reader.return();
assert.ok(closed, "the source is closed");

process.exit(42);
