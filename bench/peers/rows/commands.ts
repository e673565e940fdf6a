import { join } from "node:path";
import { Bench } from "tinybench";
import { BIN } from "../../../test/support/cli.ts";
import { writeTasks } from "../../command-inputs.ts";
import type { Row } from "../table.ts";
import { folder, run } from "../workspace.ts";

const TASKS = 89;
const CASES = [
  { work: "`--help`", args: ["--help"], shows: "Usage: harnessgrid", limit: 150 },
  { work: `\`plan\` on ${TASKS} tasks`, args: ["plan", "grid.yaml"], shows: `= ${TASKS} trials`, limit: 400 },
];

export const commands: Row = async function* ({ scale }) {
  const model = { id: "scripted", base_url: "http://127.0.0.1:1/v1", tariff: "deepseek/deepseek-flash" };
  const cwd = folder({ "grid.yaml": { models: [model], tasks: ["./suite"] } });
  writeTasks(join(cwd, "suite"), TASKS);
  for (const { work, args, shows, limit } of CASES) {
    const command = async (): Promise<void> => {
      const { stdout } = await run(process.execPath, [BIN, ...args], { cwd });
      if (!stdout.includes(shows)) throw new Error(`${work} did not print "${shows}":\n${stdout}`);
    };
    const bench = new Bench({ iterations: scale(15), time: 0, warmupIterations: 1, warmupTime: 0, throws: true });
    const [task] = await bench.add(work, command).run();
    yield { work, unit: "ms", ours: task.result.latency.p50, against: ["The limit", limit], target: { within: 1 } };
  }
};
