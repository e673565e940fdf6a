// Two made-up runs that give every figure something to show.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { deepseekTariff } from "../../billing/deepseek.ts";
import { priceUsage } from "../../billing/tariff.ts";
import { NO_USAGE } from "../../billing/usage.ts";
import { attempt, request, writeRun } from "../support/runs.ts";

const TARIFFS = { pro: "deepseek-v4-pro", flash: "deepseek-flash", 通义千问: "deepseek-flash" };
const LABELS = ["wrong-answer", "false-done", "timeout", "wrong-answer", "loop"];
const TASKS = ["修复日期解析", ...Array.from({ length: 23 }, (_, index) => `task-${index + 2}`)];
export const PRIVATE = {
  endpoint: "http://10.1.2.3:8000/v1",
  path: "/home/lin/secret/tasks",
  prompt: "Our own prompt",
};

const SETTINGS = { base: "standard", limits: {}, instructions: PRIVATE.prompt };
const PROFILES = {
  standard: SETTINGS,
  ...Object.fromEntries(["low", "high", "max"].map((effort) => [`standard@${effort}`, { ...SETTINGS, effort }])),
  "standard-search": { ...SETTINGS, ablation: { base: "standard", plugin: "search", change: "remove" } },
  "standard+hooks": { ...SETTINGS, ablation: { base: "standard", plugin: "hooks", change: "add" } },
};

/** Model, harness, profile, and the share of tasks that it tends to solve. `pro` and `flash` flip in codex. */
const JUNE = [
  ["pro", "builtin", "standard", 0.8],
  ["pro", "dsh", "standard", 0.9],
  ["pro", "codex", "standard", 0.3],
  ["flash", "builtin", "standard", 0.5],
  ["flash", "dsh", "standard", 0.55],
  ["flash", "codex", "standard", 0.75],
  ["通义千问", "builtin", "standard", 0.35],
  ["通义千问", "dsh", "standard", 0.4],
  ["通义千问", "codex", "standard", 0.45],
];
const JULY = [
  ["pro", "builtin", "standard", 0.7],
  ["pro", "builtin", "standard-search", 0.25],
  ["pro", "builtin", "standard+hooks", 0.75],
  ["flash", "dsh", "standard", 0.65],
  ["flash", "dsh", "standard@low", 0.3],
  ["flash", "dsh", "standard@high", 0.6],
  ["flash", "dsh", "standard@max", 0.7],
];

function writeOne(dir, name, start, cells, base_url) {
  const tariffs = Object.entries(TARIFFS).map(([id, it]) => [id, deepseekTariff(it, "USD")]);
  const [attempts, requests] = [[], []];
  for (const [at, task] of TASKS.entries()) {
    for (const repeat_index of [0, 1]) {
      for (const [column, [model, harness, profile, skill]] of cells.entries()) {
        const sent = Date.parse(start) + attempts.length * 90_000;
        const size = 1 + ((at * 7 + column * 3) % 5) + harness.length * skill;
        const usage = {
          input: Math.round(9000 * size),
          cache_read: 8000 * harness.length * 9,
          output: Math.round(4000 * size),
        };
        const price = priceUsage(Object.fromEntries(tariffs)[model], { ...NO_USAGE, ...usage }, sent);
        const luck = ((at * 5 + column * 11 + repeat_index * 7) % 9) / 30 - 0.13;
        const isFault = column === cells.length - 1 && at === 3 && repeat_index === 1;
        const outcome = isFault
          ? { status: "error", label: "provider", reward: null, detail: `HTTP 502 from ${base_url}.` }
          : (at + 0.5) / TASKS.length + luck > skill
            ? { status: "failed", label: LABELS[(at + column) % 5], reward: 0, detail: "The verifier gave 0." }
            : {};
        const metered = {
          input_tokens: usage.input,
          cache_read_tokens: usage.cache_read,
          output_tokens: usage.output,
          cost: price.cost,
        };
        const started_at = new Date(sent).toISOString();
        const wall_ms = Math.round(40_000 * size);
        attempts.push(
          attempt({ model, harness, profile, task, repeat_index, started_at, wall_ms, ...metered, ...outcome }),
        );
        requests.push(request(attempts.at(-1), { ...metered, ...price, ended_at: started_at, side: false }));
      }
    }
  }
  const manifest = {
    name,
    created_at: new Date(start).toISOString(),
    source: `${PRIVATE.path}/grid.yaml`,
    models: Object.fromEntries(tariffs.map(([id, tariff]) => [id, { tariff, endpoints: [{ base_url }] }])),
    profiles: Object.fromEntries(Object.entries(PROFILES).map(([name, it]) => [name, { name, ...it }])),
    tasks: Object.fromEntries(TASKS.map((task) => [task, { hash: "0", dir: `${PRIVATE.path}/${task}`, metadata: {} }])),
  };
  return writeRun({ dir: join(dir, name), attempts, requests, manifest });
}

/** The two run folders. A claim about `pro` in dsh is in `claim.yaml` beside them. */
export async function writeStudy(dir) {
  const claim = {
    score: 85,
    margin: 15,
    source: "A test",
    suite: { name: "Study", size: TASKS.length },
    harness: "dsh",
  };
  const model = { id: "pro", base_url: PRIVATE.endpoint };
  writeFileSync(join(dir, "claim.yaml"), JSON.stringify({ ...claim, model }));
  return [
    await writeOne(dir, "june", "2027-06-01T00:00Z", JUNE, PRIVATE.endpoint),
    await writeOne(dir, "july", "2027-07-01T00:00Z", JULY, "https://gpu.corp.example/v1"),
  ];
}
