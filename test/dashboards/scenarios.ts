import { join } from "node:path";
import { writeSyntheticRun } from "../../bench/synthetic-run.mjs";
import { trialId } from "../../results/trial-id.ts";
import { scratch } from "../support/cli.ts";
import { attempt, CELL, request, writeRun } from "../support/runs.ts";
import { writeStudy } from "./study.ts";

const TASKS = ["fix-off-by-one", "parse-access-log", "serve-static-files", "修复日期解析", "recover-git-branch", "csv"];
const ORACLE = { model: "none", harness: "oracle", requests: 0, turns: 0, cost: null, currency: null };
const FAULT = { status: "error", label: "provider", reward: null };

export const HOSTILE = [
  "</script><script>window.hacked=1</script><!--",
  "<img src=x onerror=window.hacked=1>",
  "'\"+datum.x+'$&\\",
  "a.b[0]",
  "__proto__",
  "constructor",
  "\u001b[31mred\u202eesrever",
];

/** Three repeats of each task. A cell's `skill` is how many of its trials pass. */
function grid(cells, tasks = TASKS) {
  const attempts = cells.flatMap(({ skill = 9, faults = 0, ...cell }) =>
    tasks.flatMap((task, index) =>
      [0, 1, 2].map((repeat_index) => {
        const passed = index * 2 + repeat_index * 3 < skill;
        const label = index % 3 ? "wrong-answer" : "timeout";
        const isFault = (tasks.length - index) * 3 - repeat_index <= faults;
        const outcome = isFault ? FAULT : passed ? {} : { status: "failed", label, reward: 0 };
        const trial = trialId({ ...CELL, ...cell }, task, repeat_index);
        return attempt({ trial, task, repeat_index, ...outcome, ...cell });
      }),
    ),
  );
  const requests = attempts
    .filter((it) => it.requests > 0)
    .map((it) =>
      request(it, { tariff_window: it.repeat_index ? "off-peak" : "peak", complete: !it.incomplete_requests }),
    );
  return { attempts, requests };
}

const one = async (run) => [await writeRun(run)];

/** Each gives run folders. The widest are also tried on a phone. */
export const SCENARIOS = {
  "a whole study": { onPhone: true, runs: () => writeStudy(scratch()) },
  scripted: {
    runs: () =>
      one(
        grid([
          { model: "scripted-careful", scripted: true, skill: 14, cost: "0.0042" },
          { model: "scripted-hasty", scripted: true, skill: 7, cost: "0.0011", faults: 4 },
          { ...ORACLE, skill: 99 },
          { ...ORACLE, harness: "nop", skill: 0 },
        ]),
      ),
  },
  empty: { runs: () => one({}) },
  "not started": { runs: () => one({ manifest: { cells: [CELL], tasks: { t: {} } } }) },
  "one trial": { runs: () => one({ attempts: [attempt()] }) },
  "all errors": { runs: () => one(grid([{ faults: 99 }, { harness: "dsh", faults: 99 }])) },
  "unknown cost": { runs: () => one(grid([{ model: "qwen3-coder", cost: null, currency: null }])) },
  "mixed currencies": {
    onPhone: true,
    runs: () =>
      one(
        grid([
          { model: "deepseek/deepseek-v4-pro", currency: "CNY", cost: "1.9", skill: 13 },
          { model: "deepseek/deepseek-v4-pro", harness: "dsh", currency: "CNY", cost: "1.9", skill: 13 },
          {
            model: "deepseek/deepseek-v4-flash",
            harness: "dsh",
            currency: "CNY",
            cost: "0.05",
            incomplete_requests: 1,
          },
          {
            model: "anthropic/claude-sonnet-4-5",
            harness: "claude-code@2.1.358",
            profile: "standard",
            cost: "0.8",
            skill: 15,
          },
          { model: "free", cost: "0", skill: 3 },
          { model: "mine", cost: null, currency: null, skill: 5 },
          { model: "down", faults: 99 },
        ]),
      ),
  },
  "two runs": {
    runs: async () => [
      await writeRun({ dir: join(scratch(), "monday"), ...grid([{}, { model: "stub", scripted: true, skill: 2 }]) }),
      await writeRun({ dir: join(scratch(), "friday"), ...grid([{ skill: 12, cost: "0.02" }], TASKS.slice(2)) }),
    ],
  },
  "every mark": {
    runs: () =>
      one(
        grid([
          { model: "stub", scripted: true },
          { model: "old", imported: "table", requests: null },
          { harness: "own", unmetered: true, requests: null, cost: null },
          { model: "judged", model_graded: true },
        ]),
      ),
  },
  "hostile names": {
    onPhone: true,
    runs: () => {
      const cells = HOSTILE.map((name, index) => ({
        model: name,
        harness: name,
        skill: index * 3,
        cost: `${index + 1}`,
      }));
      return one({ ...grid(cells, [...HOSTILE, "long-".repeat(40)]), manifest: { name: `</title>${HOSTILE[0]}` } });
    },
  },
  "66 cells": {
    runs: () => {
      const dir = join(scratch(), "wide");
      writeSyntheticRun(dir, { models: 11, tasks: 20, repeats: 1, requestsPerTrial: 1 });
      return [dir];
    },
  },
};
