// Times `plan` as a whole command on copies of one starter task: the median of 9 runs. It needs a build.
// Usage: node bench/plan.mjs
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const RUNS = 9;
const dir = mkdtempSync(join(tmpdir(), "harnessgrid-bench-"));

function time(count, flags) {
  const args = ["dist/harnessgrid.js", "plan", "-p", join(dir, `${count}`), "-m", "deepseek/deepseek-flash", ...flags];
  const seconds = Array.from({ length: RUNS }, () => {
    const start = performance.now();
    execFileSync(process.execPath, args, { stdio: "pipe" });
    return (performance.now() - start) / 1000;
  });
  console.log(`${count} tasks ${flags.join(" ")}: ${seconds.sort((a, b) => a - b)[(RUNS - 1) / 2].toFixed(2)} s`);
}

try {
  for (const count of [1, 89, 2000]) {
    for (let index = 0; index < count; index++) {
      cpSync("tasks/starter/invoice-totals", join(dir, `${count}/task-${index}`), { recursive: true });
    }
    time(count, []);
  }
  time(89, ["-e", "local"]);
  time(2000, ["--sample", "10"]);
} finally {
  rmSync(dir, { recursive: true });
}
