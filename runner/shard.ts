// One machine's share of a grid. A task's every cell and repeat stay together, so each shard is still paired.
import { hash } from "node:crypto";
import Big from "big.js";
import { isRunFolder, readManifest } from "../results/run-folder.ts";
import { shardPath, shardsIn } from "../results/shards.ts";
import { InputError } from "../support/errors.ts";
import { readHistory } from "./history.ts";
import { nextManifest } from "./manifest.ts";
import type { Plan } from "./plan.ts";

export interface Shard {
  /** From 1. */
  index: number;
  count: number;
}

export function parseShard(text: string): Shard {
  const [index = 0, count = 0] = /^\s*(\d+)\s*\/\s*(\d+)\s*$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InputError(`--shard: "${text}" must be I/N with I from 1 to N, as in 2/8.`);
}

/**
 * The first deal settles which shard has a task and what part of the budget, whenever and in whatever order the shards
 * are resumed. So no task is paid for twice, and the shards' budgets never add up to more than the grid's.
 */
export function shardOf(plan: Plan, shard: Shard, home: string): Plan {
  const { arms, repeats, budget, tasks: all } = plan;
  const dir = shardPath(home, shard);
  const begun = isRunFolder(dir) ? dir : shardsIn(home)?.[0];
  const manifest = begun === undefined ? undefined : readManifest(begun);
  const count = manifest?.shard?.count ?? shard.count;
  if (count !== shard.count)
    throw new InputError(`${home} is split in ${count}. Resume it with --shard I/${count}, or give another -o.`);

  const dealt = manifest?.shard?.dealt ?? all.map(({ name }) => name).sort((a, b) => (drawOf(a) < drawOf(b) ? -1 : 1));
  if (count > dealt.length) throw new InputError(`--shard: ${dealt.length} tasks cannot fill ${count} shards.`);
  const places = new Map(dealt.map((name, place) => [name, place]));
  const isOwn = (name: string): boolean =>
    (places.get(name) ?? Number.parseInt(drawOf(name).slice(0, 12), 16)) % count === shard.index - 1;
  const tasks = all.filter(({ name }) => isOwn(name));
  const known = new Set([...Object.keys(manifest?.tasks ?? {}), ...all.map(({ name }) => name)]);
  const share = (amount: string): string =>
    new Big(amount).times(dealt.filter(isOwn).length).div(dealt.length).round(9, Big.roundDown).toFixed();
  const own: Plan = {
    ...plan,
    tasks,
    trials: arms.length * tasks.length * repeats,
    budget: budget && { ...budget, amount: share(budget.amount) },
    shard: { index: shard.index, count, tasks: [...known].filter(isOwn), dealt, all },
  };
  // A shard of a changed grid would be paid for, and then not read with the others.
  for (const sibling of shardsIn(home)?.filter((it) => it !== dir) ?? []) {
    const held = readManifest(sibling);
    nextManifest(own, sibling, held, readHistory(sibling, held));
  }
  return own;
}

function drawOf(task: string): string {
  return hash("sha256", task);
}
