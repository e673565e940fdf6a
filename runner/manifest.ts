import { isDeepStrictEqual } from "node:util";
import packageJson from "../package.json" with { type: "json" };
import { recordOf } from "../profiles/record.ts";
import { LABELS } from "../profiles/types.ts";
import { FORMAT_VERSION, type Manifest, unionOf } from "../results/manifest.ts";
import { InputError } from "../support/errors.ts";
import type { FoundTask } from "../tasks/find.ts";
import { modelsOf } from "./cells.ts";
import type { Axis, History } from "./history.ts";
import type { Plan } from "./plan.ts";

/** Per axis, the settings that may change on a resume because no result depends on them. */
const FREE_TO_CHANGE: Record<Axis, string[]> = {
  models: ["concurrency", "api_key_env"],
  // The version of a harness from a file is a hash of all that matters in `own`.
  harnesses: ["own"],
  tasks: ["work_hash", "dir", "metadata", "suite"],
  // Every part of the hash is also there by itself, and so is named when it differs.
  profiles: LABELS,
};

export function manifestOf(plan: Plan): Manifest {
  const { name, source, seed, repeats, arms, provider, shard } = plan;
  const tasks = shard?.all ?? plan.tasks;
  const manifest: Manifest = {
    format: FORMAT_VERSION,
    name,
    created_at: new Date().toISOString(),
    harnessgrid_version: packageJson.version,
    source,
    seed,
    repeats,
    sandbox: provider.name,
    caps: plan.caps,
    ...(shard && { shard: { index: shard.index, count: shard.count, tasks: shard.tasks, dealt: shard.dealt } }),
    ...(plan.fork && { fork: plan.fork.point }),
    cells: arms.map(({ cell }) => cell),
    models: Object.fromEntries(modelsOf(arms).map((model) => [model.id, { ...model }])),
    judge: plan.judge && { ...plan.judge },
    harnesses: Object.fromEntries(arms.map(({ harness: { id, version, own } }) => [id, { version, own }])),
    tasks: Object.fromEntries(tasks.map((task) => [task.name, recordOfTask(task)])),
    profiles: Object.fromEntries(arms.map(({ profile }) => [profile.name, recordOf(profile)])),
  };
  // As it will read back, so that it compares equal to itself.
  return JSON.parse(JSON.stringify(manifest));
}

export function recordOfTask({ hash, workHash, dir, metadata, suite }: FoundTask): Manifest["tasks"][string] {
  return { hash, work_hash: workHash, dir, metadata, ...(suite && { suite }) };
}

/** The plan added to what the folder holds. A name with results never comes to stand for something else. */
export function nextManifest(
  plan: Plan,
  dir: string,
  earlier: Manifest | undefined,
  { used, isJudged }: History,
): Manifest {
  const planned = manifestOf(plan);
  if (!earlier) return planned;
  if (earlier.fork || plan.fork)
    throw new InputError(`${dir} is taken: a fork has a folder to itself. Give another -o.`);
  if (earlier.shard && !plan.shard) {
    throw new InputError(
      `${dir} is a shard. Resume it with --shard ${earlier.shard.index}/${earlier.shard.count}, and its parent as -o.`,
    );
  }
  if (earlier.imported) throw new InputError(`${dir} holds imported results. Start a new run with another -o.`);

  const changes = (Object.keys(FREE_TO_CHANGE) as Axis[]).flatMap((axis) =>
    Object.entries<object>(planned[axis]).flatMap(([name, now]) => {
      const before = used[axis].has(name) ? earlier[axis][name] : undefined;
      const changed = before ? differingKeys(before, now).filter((key) => !FREE_TO_CHANGE[axis].includes(key)) : [];
      return changed.length > 0 ? [`  ${axis}: "${name}" differs in its ${changed.join(", ")}`] : [];
    }),
  );
  if (used.tasks.size > 0 && earlier.sandbox !== planned.sandbox) {
    changes.push(`  sandbox: it was ${earlier.sandbox} (-e ${earlier.sandbox}), and is now ${planned.sandbox}`);
  }
  const otherCaps = used.tasks.size > 0 ? differingKeys(earlier.caps ?? {}, planned.caps ?? {}) : [];
  if (otherCaps.length > 0) changes.push(`  caps: they differ in ${otherCaps.join(", ")}`);
  if (isJudged && earlier.judge && planned.judge) {
    const changed = differingKeys(earlier.judge, planned.judge).filter((key) => !FREE_TO_CHANGE.models.includes(key));
    if (changed.length > 0)
      changes.push(`  judge: it was "${earlier.judge.id}", and differs in its ${changed.join(", ")}`);
  }
  if (changes.length > 0) {
    const isRegradable = Object.entries(planned.tasks).some(
      ([name, { hash, work_hash }]) =>
        hash !== earlier.tasks[name]?.hash && work_hash === earlier.tasks[name]?.work_hash,
    );
    const advice = `Undo the change, or start a new run with another -o.${isRegradable ? ` For a changed verifier: harnessgrid regrade ${dir}` : ""}`;
    throw new InputError([`${dir} holds results that this grid's would be mixed with:`, ...changes, advice].join("\n"));
  }
  return unionOf(earlier, planned);
}

function differingKeys(before: object, now: object): string[] {
  const [a, b] = [new Map(Object.entries(before)), new Map(Object.entries(now))];
  return [...new Set([...a.keys(), ...b.keys()])].filter((key) => !isDeepStrictEqual(a.get(key), b.get(key)));
}
