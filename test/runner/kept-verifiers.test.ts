import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { cachedVerifier, cacheVerifiers, staleVerifiers } from "../../runner/regrade/kept-verifiers.ts";
import { scratch } from "../support/cli.ts";
import { taskWith } from "../tasks/task-folder.ts";

test("a verifier's copy is stale 30 days after the last run that used it", async () => {
  const cache = scratch({});
  vi.stubEnv("HARNESSGRID_CACHE", cache);
  onTestFinished(() => vi.unstubAllEnvs());
  const [used, unused] = ["a", "b"].map((text) => taskWith({ "tests/test.sh": text }));
  cacheVerifiers([used, unused]);
  const longAgo = new Date(Date.now() - 31 * 86_400_000);
  for (const { hash } of [used, unused]) utimesSync(cachedVerifier(hash), longAgo, longAgo);
  cacheVerifiers([used]);
  for (const { remove } of staleVerifiers()) await remove();
  expect(readdirSync(join(cache, "verifiers"))).toEqual([`sha256-${used.hash}`]);
});
