import assert from "node:assert/strict";
import { connect } from "node:net";
import { createInterface } from "node:readline";

function client() {
  const socket = connect(7070, "127.0.0.1");
  const replies = createInterface({ input: socket })[Symbol.asyncIterator]();
  async function check(name, bytes, ...wanted) {
    socket.write(bytes);
    for (const reply of wanted) assert.equal((await replies.next()).value, reply, name);
  }
  return { socket, check };
}

const [first, second] = [client(), client()];
await first.check("large numbers", "GET visits\r\nADD visits 002\n", "9007199254740993", "9007199254740995");
await first.check("bad lines", "\nADD k 0x1\nADD k 1 2\nGET\nGET __proto__\n", ...Array(4).fill("ERROR"), "0");
const split = Buffer.from("GET refunds\nADD check-é -7\n");
await first.check("half a request", split.subarray(0, 23), "-4");
await second.check("another client meanwhile", "GET check-é\n", "0");
await first.check("the other half", split.subarray(23), "-7");
first.socket.resetAndDestroy();
for (let n = 0; n < 3; n++) await second.check("after a client vanished", "GET check-é\n", "-7");

process.exit(42);
