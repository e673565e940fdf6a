// What Linux says of other processes.
import { readdirSync, readFileSync } from "node:fs";

/** Empty for a process that has just ended. */
function read(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

function allProcesses(): number[] {
  return readdirSync("/proc").map(Number).filter(Number.isInteger);
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** A process and all below it. */
export function familyOf(root: number): number[] {
  const parentOf = (pid: number): number => Number(/^PPid:\s+(\d+)/m.exec(read(`${pid}/status`))?.[1]);
  const parents = allProcesses().map((pid) => [pid, parentOf(pid)]);
  const family = new Set([root]);
  for (const member of family) for (const [pid, parent] of parents) if (parent === member) family.add(pid);
  return [...family];
}

export function processesIn(containerIds: string[]): number[] {
  return allProcesses().filter((pid) => {
    const groups = read(`${pid}/cgroup`);
    return containerIds.some((id) => groups.includes(id));
  });
}

/** Proportional set size: a page that several processes share is counted once between them. */
export function pssMiB(pids: number[]): number {
  return sum(pids.map((pid) => Number(/^Pss:\s+(\d+)/m.exec(read(`${pid}/smaps_rollup`))?.[1] ?? 0))) / 1024;
}

/** The time that their living threads have spent on a core. */
export function cpuMs(pids: number[]): number {
  const threads = pids.flatMap((pid) => readdirSync(`/proc/${pid}/task`).map((thread) => `${pid}/task/${thread}`));
  return sum(threads.map((thread) => Number(read(`${thread}/schedstat`).split(" ")[0]))) / 1e6;
}
