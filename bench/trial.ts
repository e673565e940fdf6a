// What one `oracle` trial costs, beside the least that an engine allows.
// Usage: npx tsx bench/trial.ts. With DOCKER_HOST set it also measures Docker, which needs debian:bookworm-slim.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Docker from "dockerode";
import { harnessgrid, writeFiles } from "../test/support/cli.ts";
import { bareTrial } from "./bare-engine.ts";

const IMAGE = "debian:bookworm-slim";
const ROUNDS = 5;
const TRIALS = 10;

const dir = mkdtempSync(join(tmpdir(), "harnessgrid-bench-"));
const SETTINGS = {
  "no-network": 'network_mode = "no-network"',
  public: "",
  allowlist: 'network_mode = "allowlist"\nallowed_hosts = ["example.test"]',
  sidecar: "",
};
const SIDECAR = `services: { other: { image: "${IMAGE}", command: sleep infinity } }`;
writeFiles(dir, { "sidecar/environment/docker-compose.yaml": SIDECAR });
for (const [name, settings] of Object.entries(SETTINGS)) {
  writeFiles(join(dir, name), {
    "task.toml": `[environment]\n${settings}\ncpus = 1\nmemory_mb = 512\n`,
    "instruction.md": "Write hello to /app/hello.txt.",
    "environment/Dockerfile": `FROM ${IMAGE}\nWORKDIR /app\n`,
    "solution/solve.sh": "#!/bin/bash\necho hello >hello.txt\n",
    "tests/test.sh": "#!/bin/bash\n[[ $(<hello.txt) == hello ]] && echo 1 >/logs/verifier/reward.txt\n",
  });
}

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

let runs = 0;
async function run(sandbox, network, repeats) {
  const flags = ["-p", network, "-a", "oracle", "-e", sandbox, "-n", "1", "-k", `${repeats}`, "-o", `run-${runs++}`];
  const { stdout, stderr } = await harnessgrid(["run", ...flags, "--json"], { cwd: dir });
  if (!stdout || JSON.parse(stdout).passed !== repeats) throw new Error(stderr);
}

/** The whole command, less a run of one trial, so that teardown and the record count and start-up does not. */
async function trialMs(sandbox, network) {
  const one = await timed(() => run(sandbox, network, 1));
  return ((await timed(() => run(sandbox, network, TRIALS + 1))) - one) / TRIALS;
}

async function bareMs(networkMode) {
  const docker = new Docker();
  let total = 0;
  for (let trial = 0; trial < TRIALS; trial++) total += await timed(() => bareTrial(docker, IMAGE, networkMode));
  return total / TRIALS;
}

const cases = {
  "local, no-network": () => trialMs("local", "no-network"),
  "local, public": () => trialMs("local", "public"),
  ...(process.env.DOCKER_HOST && {
    "docker, no-network": () => trialMs("docker", "no-network"),
    "bare engine, no-network": () => bareMs("none"),
    "docker, public": () => trialMs("docker", "public"),
    "bare engine, public": () => bareMs("default"),
    "docker, allowlist": () => trialMs("docker", "allowlist"),
    "docker, public, one sidecar": () => trialMs("docker", "sidecar"),
  }),
};

try {
  if (process.env.DOCKER_HOST) for (const name of ["public", "allowlist"]) await run("docker", name, 1);
  // Round by round, so that a change in load hits every case alike.
  const samples = Object.fromEntries(Object.keys(cases).map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, measure] of Object.entries(cases)) samples[name].push(await measure());
  }
  const rows = Object.entries(samples).map(([name, times]) => {
    const sorted = times.toSorted((a, b) => a - b).map(Math.round);
    return [name, { "median ms": sorted[ROUNDS >> 1], least: sorted[0], most: sorted.at(-1) }];
  });
  console.table(Object.fromEntries(rows));
} finally {
  rmSync(dir, { recursive: true });
}
