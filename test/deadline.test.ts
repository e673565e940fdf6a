import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { orAfter } from "../support/deadline.ts";

test("a deadline outlives a garbage collection", async () => {
  setFlagsFromString("--expose-gc");
  const signal = orAfter(300, new AbortController().signal);
  const aborted = once(signal, "abort");
  await sleep(1);
  runInNewContext("gc")();
  await aborted;
  expect(signal.reason.name).toBe("TimeoutError");
});
