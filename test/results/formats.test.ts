// formats/N is a run that a release of format N wrote, with a scripted model. It is never edited or made again.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FORMAT_VERSION } from "../../results/manifest.ts";
import { readTrajectory } from "../../results/trajectory.ts";
import { harnessgrid, scratch, sql } from "../support/cli.ts";

test.each(Array.from({ length: FORMAT_VERSION }, (_, index) => index + 1))(
  "a run of format %d opens whole",
  async (format) => {
    const run = join(scratch(), "run");
    cpSync(`test/results/formats/${format}`, run, { recursive: true });
    const trials = await sql(
      "SELECT trial, task, status, first_status, label, cost, turns FROM trials ORDER BY task",
      run,
    );
    expect(trials).toMatchObject([
      { task: "a", status: "passed", first_status: "failed", label: null, cost: "0.00555", turns: 2 },
      { task: "b", status: "failed", label: "false-done", cost: "0.00555", turns: 2 },
      { task: "c", status: "error", label: "provider", cost: "0" },
    ]);
    const totals =
      "SELECT count(*) AS requests, sum(cost) AS bill, (SELECT list(result) FROM tool_calls) AS results FROM requests";
    expect(await sql(totals, run)).toEqual([{ requests: 5, bill: "0.0111", results: ["hello", "hello"] }]);

    const attempt = join(run, "trials", trials[1].trial, "1");
    const [, last] = readTrajectory(join(attempt, "trajectory.jsonl"));
    expect(JSON.parse(last.sent.body).messages.at(-1)).toMatchObject({ role: "tool", content: "hello" });
    expect((await harnessgrid(["show", attempt])).stdout).toMatch(/SCRIPTED.*One command will do\..*Done\..*no match/s);
    expect((await harnessgrid(["report", run, "-o", join(run, "report.html")])).exitCode).toBe(0);
  },
);
