import { join } from "node:path";
import { expect, test } from "vitest";
import { readManifest } from "../../results/run-folder.ts";
import { scratch } from "../support/cli.ts";

test.each([".", "runs", "runs/frist", "grid.yaml"])("%s in place of a run is told where the runs are", (typed) => {
  const dir = scratch({ "runs/first/run.json": "{}", "runs/notes/a.txt": "", "grid.yaml": "" });
  expect(() => readManifest(join(dir, typed))).toThrow(`Runs nearby: ${join(dir, "runs/first")}.`);
});
