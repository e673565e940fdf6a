import { readFileSync } from "node:fs";

/** The cores that the runner may use. Runners list them from different ones, so that two do not crowd the first. */
export function ownCores(): number[] {
  const list = /^Cpus_allowed_list:\s*(.+)$/m.exec(readFileSync("/proc/self/status", "utf8"))?.[1] ?? "0";
  const cores = list.split(",").flatMap((range) => {
    const [first = 0, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
  const start = process.pid % cores.length;
  return [...cores.slice(start), ...cores.slice(0, start)];
}
