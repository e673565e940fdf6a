#!/bin/bash
cat >/app/recover.mjs <<'END'
import { readFileSync } from "node:fs";

function crc(bytes) {
  let sum = 0xffff;
  for (const byte of bytes) {
    sum ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) sum = ((sum << 1) ^ (sum & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  return sum;
}

const file = readFileSync(process.argv[2]);
let seconds, tick;
for (let at = 0; at + 6 <= file.length; at++) {
  const end = at + 4 + file[at + 3];
  if (file.readUInt16BE(at) !== 0xa55a || end + 2 > file.length) continue;
  if (crc(file.subarray(at + 2, end)) !== file.readUInt16BE(end)) continue;
  const [type, payload] = [file[at + 2], file.subarray(at + 4, end)];
  at = end + 1;
  if (type === 1) [seconds, tick] = [payload.readUInt32LE(), payload.readUInt16LE(4)];
  if (type !== 2 || seconds === undefined) continue;
  seconds += (payload.readUInt16LE() - tick) & 0xffff;
  tick = payload.readUInt16LE();
  const time = new Date(seconds * 1000).toISOString().replace(".000", "");
  for (let next = 2; next < payload.length; next += 3) {
    const value = payload.readInt16LE(next + 1);
    if (value !== -32768) console.log(`${time},${payload[next]},${(value / 100).toFixed(2)}`);
  }
}
END
