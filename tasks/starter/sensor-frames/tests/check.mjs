import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";

const word = (value) => [value & 255, (value >> 8) & 255];
function frame(type, payload) {
  const body = [type, payload.length, ...payload];
  let sum = 0xffff;
  for (const byte of body) {
    for (let bit = 7; bit >= 0; bit--) sum = ((sum << 1) & 0xffff) ^ (((sum >> 15) ^ (byte >> bit)) & 1 ? 0x1021 : 0);
  }
  return [0xa5, 0x5a, ...body, ...word(sum).reverse()];
}
const clock = (seconds, tick) => frame(1, [...word(seconds), ...word(seconds >>> 16), ...word(tick)]);
const readings = (tick, ...values) =>
  frame(2, [...word(tick), ...values.flatMap((value, n) => [200 + n, ...word(value)])]);

const parts = [
  readings(1, 111),
  clock(0, 65530),
  [0xa5],
  readings(4, -5, -32768, 0x5aa5),
  readings(5, 222, 222, 222, 222).slice(0, 7),
  readings(60000, 0),
  readings(60001, 333).with(7, 9),
  frame(9, readings(60002, 444)),
  readings(50000),
  readings(55000, -32767),
  clock(2 ** 31 + 52, 7),
  [0xa5, 0x5a, 2, 255],
  readings(7, 100),
];
writeFileSync("/tmp/check.bin", Buffer.from(parts.flat()));
const printed = execFileSync(process.execPath, ["/app/recover.mjs", "/tmp/check.bin"], { encoding: "utf8" });
const wanted = `1970-01-01T00:00:10Z,200,-0.05
1970-01-01T00:00:10Z,202,232.05
1970-01-01T16:40:06Z,200,0.00
1970-01-02T09:29:02Z,200,-327.67
2038-01-19T03:15:00Z,200,1.00`;
assert.equal(printed.trimEnd(), wanted, `printed:\n${printed}`);

process.exit(42);
