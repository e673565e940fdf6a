import { expect, test } from "vitest";
import { takeBaseline } from "../../runner/changes/baseline.ts";
import { environmentOf, start } from "../sandbox/environment.ts";

async function twoSandboxes(content) {
  const environment = environmentOf({ dockerfile: "WORKDIR /app\nCOPY a .", files: { a: content } });
  const sandboxes = await Promise.all([start("local", environment), start("local", environment)]);
  return { sandboxes, take: (sandbox) => takeBaseline(sandbox, environment, "local") };
}

test("sandboxes that start together share one listing", async () => {
  const { sandboxes, take } = await twoSandboxes("shared");
  const [first, second] = await Promise.all(sandboxes.map(take));
  expect(first.contents.get("/app/a").toString()).toBe("shared");
  expect(second).toBe(first);
});

test("a sandbox that is lost while it lists costs no other its baseline", async () => {
  const { sandboxes, take } = await twoSandboxes("own");
  const both = Promise.allSettled(sandboxes.map(take));
  await sandboxes[0].close();
  const [lost, kept] = await both;
  expect([lost.status, kept.value.contents.get("/app/a").toString()]).toEqual(["rejected", "own"]);
});
