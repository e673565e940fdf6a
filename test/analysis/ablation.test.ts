import { expect, test } from "vitest";
import { harnessgrid } from "../support/cli.ts";
import { attempt, request, writeRun } from "../support/runs.ts";

const ablation = (plugin) => ({ ablation: { base: "minimal", plugin, change: "add" } });
const profiles = { minimal: {}, "minimal+todo": ablation("todo"), "minimal+web": ablation("web") };

test("each plugin's effect is paired against its base alone", async () => {
  // Tasks differ tenfold in size. todo wins 10 of 20, doubles the tokens and adds 150 to a request. web does nothing.
  const attempts = Object.keys(profiles).flatMap((profile) =>
    Array.from({ length: 20 }, (_, index) => {
      const [isTodo, size] = [profile === "minimal+todo", (index % 10) + 1];
      const scale = isTodo ? 2 : 1;
      const tokens = { input_tokens: 1000 * size * scale, cache_read_tokens: 0, output_tokens: 0 };
      const status = index < 5 || (isTodo && index < 15) ? "passed" : "failed";
      return attempt({ profile, task: `t${index}`, status, ...tokens, cost: String(size * scale) });
    }),
  );
  const requests = attempts.flatMap((it) => [
    request(it, { request: 1, side: true, input_tokens: 7 }),
    request(it, { request: 2, side: false, input_tokens: it.profile === "minimal+todo" ? 250 : 100 }),
    request(it, { request: 3, side: false, input_tokens: 9000 }),
  ]);
  const run = await writeRun({ attempts, requests, manifest: { profiles } });

  const { family, ablations } = JSON.parse((await harnessgrid(["compare", run, "--json"])).stdout);
  expect(family).toBe(2);
  expect(ablations).toMatchObject([
    {
      ...{ plugin: "todo", tokens_per_request: 150 },
      pass_rate: { verdict: "better", difference: { estimate: 0.5 }, p_holm: expect.closeTo(4 / 1024, 9) },
      tokens: { base: 5500, changed: 11000, ratio: { estimate: 2 } },
      cost: { base: 5.5, changed: 11, ratio: { estimate: 2 } },
    },
    { plugin: "web", tokens_per_request: 0, pass_rate: { verdict: "open" }, cost: { ratio: { estimate: 1 } } },
  ]);
  const { stdout } = await harnessgrid(["compare", run]);
  expect(stdout).toContain("Against minimal, better: minimal+todo; no clear difference: minimal+web.");
  expect(stdout).toMatch(/\+ todo +\+50\.0 \(.*\+100% .*\+100% .*\+150/);
});
