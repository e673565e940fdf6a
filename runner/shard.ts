// One machine's share of a grid. A task's every cell and repeat stay together, so each shard is still paired.
import { hash } from "node:crypto";
import Big from "big.js";
import { isRunFolder, readManifest } from "../results/run-folder.ts";
import { InputError } from "../support/errors.ts";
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

/** The shards' budgets add up to no more than the grid's. */
export function shardOf(plan: Plan, shard: Shard, dir: string): Plan {
  const { arms, repeats, budget, tasks: all } = plan;
  if (shard.count > all.length) throw new InputError(`--shard: ${all.length} tasks cannot fill ${shard.count} shards.`);
  // A resume deals only the tasks that are new, so that none moves to another shard and is paid for twice.
  const earlier = isRunFolder(dir) ? readManifest(dir) : undefined;
  const fresh = all.map(({ name }) => name).filter((name) => !earlier || !Object.hasOwn(earlier.tasks, name));
  const dealt = fresh
    .map((name) => ({ name, draw: hash("sha256", name) }))
    .sort((a, b) => (a.draw < b.draw ? -1 : 1))
    .filter((_, place) => place % shard.count === shard.index - 1);
  const own = new Set([...(earlier?.shard?.tasks ?? []), ...dealt.map(({ name }) => name)]);
  const tasks = all.filter(({ name }) => own.has(name));
  const amount = budget && new Big(budget.amount).times(tasks.length).div(all.length).round(9, Big.roundDown).toFixed();
  return {
    ...plan,
    tasks,
    trials: arms.length * tasks.length * repeats,
    budget: budget && amount !== undefined ? { ...budget, amount } : undefined,
    shard: { ...shard, tasks: [...own], all },
  };
}
