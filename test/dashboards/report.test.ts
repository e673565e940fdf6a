import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pareto } from "../../dashboards/figures/pareto.ts";
import { readDashboard } from "../../dashboards/read-dashboard.ts";
import { shownCells } from "../../dashboards/shown-cells.ts";
import { LIGHT } from "../../dashboards/theme.ts";
import { filesUnder, harnessgrid, scratch } from "../support/cli.ts";
import { attempt, writeRun } from "../support/runs.ts";
import { SCENARIOS } from "./scenarios.ts";
import { PRIVATE, writeStudy } from "./study.ts";

test("a report for sharing, and its charts, hold no path, endpoint, prompt or provider's words", async () => {
  const [dir, out] = [scratch(), scratch()];
  const runs = await writeStudy(dir);
  const [report, charts] = [join(out, "new", "report.html"), join(out, "charts")];
  const flags = ["--no-trajectories", "--charts", charts, "--claim", join(dir, "claim.yaml"), "--json"];
  const { exitCode, stdout, stderr } = await harnessgrid(["report", ...runs, "-o", report, ...flags]);
  expect([exitCode, stderr]).toEqual([0, ""]);
  expect(JSON.parse(stdout)).toMatchObject({ report, trajectories: null, planned: 768, errors: 2 });
  const everything = filesUnder(out).join();
  for (const secret of [dir, "10.1.2.3", "corp.example", PRIVATE.path, PRIVATE.prompt, "HTTP 502"]) {
    expect(everything.includes(secret), secret).toBe(false);
  }
  expect(readFileSync(report, "utf8")).toContain("Confound, endpoint: endpoint-");

  const names = (end) => readdirSync(charts).flatMap((file) => (file.endsWith(end) ? file.slice(0, -end.length) : []));
  expect(names(".vl.json").sort()).toEqual(names(".svg").sort());
  expect([...new Set(names(".svg").map((name) => name.replace(/-\d+$/, "")))].sort()).toEqual(
    `ablation cache-hits claims effort failures heat-map history pareto pass-rates rankings spend spend-all-off-peak
    spend-all-peak tasks token-kinds token-kinds-all-off-peak token-kinds-all-peak`.split(/\s+/),
  );
  expect(readFileSync(join(charts, "pass-rates.svg"), "utf8")).toMatch(
    />通义千问 · dsh · standard in june<.*>89\.6% \(73\.3–97\.6\)</s,
  );
});

test("every exported chart says which of its results are scripted, imported, unmetered or model-graded", async () => {
  const [runs, out] = [await SCENARIOS["every mark"].runs(), scratch()];
  await harnessgrid(["report", ...runs, "-o", join(out, "r.html"), "--charts", out]);
  for (const name of ["pass-rates", "heat-map", "tasks", "failures"]) {
    const text = readFileSync(join(out, `${name}.svg`), "utf8")
      .replace(/<[^>]*>/g, " ")
      .replace(/\s+/g, " ");
    for (const mark of ["scripted", "imported", "unmetered", "model-graded"])
      expect(text).toContain(`Includes ${mark} results`);
  }
  expect(readFileSync(join(out, "pass-rates.svg"), "utf8")).toContain(">judged · builtin [model-graded]<");
});

test("the exported Pareto chart names the cells that it leaves out, and counts have separators", async () => {
  const failed = { model: "never", status: "failed", label: "loop", reward: 0 };
  const attempts = [
    ...[attempt(), attempt({ model: "unpriced", cost: null, currency: null })],
    ...Array.from({ length: 1001 }, (_, repeat_index) => attempt({ ...failed, repeat_index })),
  ];
  const { summary, costs, failures } = await readDashboard([await writeRun({ attempts })]);
  const [chart] = pareto(shownCells(summary), costs.efficiency).charts;
  expect(chart({ theme: LIGHT, width: 900, measure: () => 1 }).title.text.join()).toContain(
    "Not shown, with no success: never. Not shown, with some cost unknown: unpriced.",
  );
  expect(failures.headline[0]).toBe("Of 1,003 trials, 1,001 failed and 0 ended in an error.");
});

test.each([
  [["-o", "run.json"], "must end in .html"],
  [["-o", "run.json/report.html"], "cannot be written"],
  [["--claim", "deepseek-depswe"], "deepseek-deepswe"],
])("report refuses %s", async (flags, message) => {
  const dir = await writeRun();
  const { exitCode, stderr } = await harnessgrid(["report", dir, ...flags], { cwd: dir });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
});
