import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { pushedTag } from "../../sandbox/docker/leftovers.ts";
import { OWNER, ownershipOf } from "../../support/owner.ts";
import { COMPOSE, hasCompose } from "../sandbox/environment.ts";
import { harnessgrid, scratch } from "../support/cli.ts";
import { bash, project, scriptedModel, task } from "../support/grids.ts";
import { BASE_IMAGE } from "../support/sandboxes.ts";
import { canStartEngine, files, ownEngine, PATIENT, processesWith, withNetwork } from "./support.ts";

const DEAD = OWNER.replace(/\d+$/, "1");
const FOREIGN = OWNER.replace(/^\w+/, "0".repeat(12));
const SLEEP = `sleep 8${process.pid}`;
const sleepers = () => processesWith(`${SLEEP.replace(" ", "\0")}\0`);

/** A run whose agents are all at work, with a temporary folder that also marks its processes. */
async function underway(sandbox, tasks, env = {}) {
  const model = await scriptedModel(() => bash(SLEEP));
  const grid = project({ models: [model.spec], sandbox }, files(...tasks));
  const TMPDIR = scratch();
  const before = sleepers().length;
  const running = grid.run([], { ...env, TMPDIR });
  await vi.waitUntil(() => sleepers().length === before + tasks.length, PATIENT);
  return { grid, running: { process: running }, TMPDIR };
}

async function interrupt({ process: running }, times) {
  if (times > 1) running.stderr.on("data", (text) => String(text).includes("Ctrl-C again") && running.kill("SIGINT"));
  running.kill("SIGINT");
  const { exitCode, signal } = await running;
  expect(signal === "SIGINT" ? 130 : exitCode).toBe(130);
}

test("an owner is told by its machine, its process and that process's start", () => {
  expect([OWNER, DEAD, FOREIGN, undefined, `${DEAD}x`].map(ownershipOf)).toEqual([
    ...["live", "abandoned"],
    ...["foreign", "foreign", "foreign"],
  ]);
});

test.each([1, 2])("on local, %i Ctrl-C leaves no process or temporary file", async (times) => {
  const { running, TMPDIR } = await underway("local", [withNetwork(task("one"))]);
  await interrupt(running, times);
  await vi.waitFor(() => expect([sleepers(), readdirSync(TMPDIR)]).toEqual([[], []]), PATIENT);
});

test("clean and run remove the temporary files of dead runs only", async () => {
  const TMPDIR = scratch();
  const names = [DEAD, OWNER, FOREIGN, "notes"].map((owner) => `harnessgrid-${owner}-x`);
  for (const name of names) mkdirSync(join(TMPDIR, name));
  const clean = async (...flags) => (await harnessgrid(["clean", "-e", "local", ...flags], { env: { TMPDIR } })).stdout;
  expect(await clean("--dry-run")).toMatch(new RegExp(`${names[0]} +would remove\n(Kept 1: .*\n?){2}$`));
  expect(readdirSync(TMPDIR)).toHaveLength(4);
  await clean();
  expect(readdirSync(TMPDIR).sort()).toEqual(names.slice(1).sort());

  mkdirSync(join(TMPDIR, names[0]));
  await project({ harnesses: ["nop"] }).run([], { TMPDIR });
  expect(readdirSync(TMPDIR).sort()).toEqual(names.slice(1).sort());
});

describe.runIf(canStartEngine && hasCompose)("on docker", { timeout: 240_000 }, () => {
  let engine = null;
  beforeAll(async () => {
    engine = await ownEngine();
  });
  afterAll(() => engine.remove());

  const held = () =>
    Promise.all(
      ["ps -a", "network ls --filter type=custom", "volume ls"].map(
        async (list) => (await engine.docker(...list.split(" "), "-q")).length,
      ),
    );
  const compose = `services:\n  db: { image: ${BASE_IMAGE}, command: sleep 999, volumes: ["data:/data"] }\nvolumes: { data: {} }`;
  const TASKS = [
    withNetwork(task("alone")),
    withNetwork({ ...task("two"), [`tasks/two/environment/${COMPOSE}`]: compose }),
  ];

  test.each([1, 2])("%i Ctrl-C leaves no container, network, volume, process or temporary file", async (times) => {
    const { running, TMPDIR } = await underway("docker", TASKS, engine.env);
    expect(await held()).toEqual([3, 2, 1]);
    await interrupt(running, times);
    const isAllGone = async () =>
      expect([await held(), processesWith(TMPDIR, "environ"), readdirSync(TMPDIR)]).toEqual([[0, 0, 0], [], []]);
    await (times === 1 ? isAllGone() : vi.waitFor(isAllGone, PATIENT));
  });

  test("after a crash, clean and a resume remove ours and only ours", async () => {
    const { grid, running, TMPDIR } = await underway("docker", TASKS, engine.env);
    const env = { ...engine.env, TMPDIR };
    const clean = async (...flags) => {
      const { items } = JSON.parse((await harnessgrid(["clean", "--json", ...flags], { env })).stdout);
      return [...new Set(items.map(({ kind, action }) => `${action} ${kind}`))];
    };
    const volumeOf = (owner) =>
      engine.docker("volume", "create", "--label=harnessgrid=trial", `--label=harnessgrid.owner=${owner}`, owner);
    await Promise.all([volumeOf(FOREIGN), engine.docker("volume", "create", "harnessgrid-mine")]);
    const kinds = ["container", "network", "volume", "temporary"];
    expect(await clean("--images")).toEqual([...kinds, "image"].map((kind) => `kept ${kind}`));

    // As a power cut would: the processes that tidy up after a runner go first.
    const ofTheRun = processesWith(TMPDIR, "environ").filter((pid) => Number(pid) !== running.process.pid);
    for (const pid of [...ofTheRun, running.process.pid]) process.kill(Number(pid), "SIGKILL");
    await running.process;
    expect(await clean("--dry-run")).toEqual(expect.arrayContaining(kinds.map((kind) => `would remove ${kind}`)));
    expect(await clean()).toEqual(expect.arrayContaining(kinds.map((kind) => `removed ${kind}`)));
    expect([await held(), readdirSync(TMPDIR)]).toEqual([[0, 0, 2], []]);

    await volumeOf(DEAD);
    grid.setGrid({ harnesses: ["nop"], sandbox: "docker", include: ["alone"] });
    await harnessgrid(["run", "grid.yaml", "-o", "other"], { cwd: grid.dir, env });
    expect((await engine.docker("volume", "ls", "-q")).sort()).toEqual([FOREIGN, "harnessgrid-mine"]);

    await engine.docker("volume", "rm", FOREIGN);
    // As a push to a cluster's registry names it.
    const [id] = await engine.docker("images", "--quiet", "--no-trunc", BASE_IMAGE);
    await engine.docker("tag", BASE_IMAGE, `r.test/a:${pushedTag(id)}`);
    expect(await clean("--images")).toEqual(["removed image"]);
    expect(await engine.docker("images", "--format={{.Repository}}:{{.Tag}}")).toEqual([BASE_IMAGE]);
  });
});
