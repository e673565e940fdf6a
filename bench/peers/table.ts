import { availableParallelism, cpus, loadavg, release, totalmem } from "node:os";
import { execa } from "execa";
import { VERSIONS } from "./install.ts";
import type { Peer } from "./saved.ts";
import { docker, run } from "./workspace.ts";

export type Row = (options: { scale(count: number): number; peer: Peer }) => AsyncIterable<Line>;

export interface Line {
  work: string;
  /** Less is better, except of a rate, whose unit ends in `/s`. */
  unit: string;
  ours: number;
  /** What ours is held against: a peer, or a bound. */
  against: [name: string, figure: number];
  /** How many times better ours must be, or how many times the other figure it may be. None for context. */
  target?: { better: number } | { within: number };
}

const NUMBER = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export function formatLine({ work, unit, ours, against: [name, theirs], target }: Line): string {
  const better = unit.endsWith("/s") ? ours / theirs : theirs / ours;
  const isBound = target && "within" in target;
  const wanted = isBound ? `at most ${target.within}×` : target && `${target.better}× better`;
  // Noise can make a difference of two times negative, and no ratio of that means anything.
  const met = better > 0 && (isBound ? 1 / better <= target.within : target && better >= target.better);
  const cells = [
    work,
    wanted ?? "",
    `${NUMBER.format(ours)} ${unit}`,
    `${name}: ${NUMBER.format(theirs)} ${unit}`,
    `${NUMBER.format(isBound ? 1 / better : better)}×`,
    target ? (met ? "met" : "**missed**") : "",
  ];
  return `| ${cells.join(" | ")} |`;
}

export async function formatHead(size: number, onlyOurs: boolean): Promise<string> {
  const versions = {
    harnessgrid: (await execa("git", ["describe", "--always", "--dirty"], { reject: false })).stdout,
    ...VERSIONS,
    Docker: (await docker.version()).Version,
    Compose: (await run("docker", ["compose", "version", "--short"])).stdout,
    Node: process.versions.node,
    Linux: release(),
  };
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return [
    "Every model reply here is **scripted**, and comes at once. The figures are each tool's own overhead.",
    `${Object.entries(versions)
      .map((pair) => pair.join(" "))
      .join(", ")}.`,
    `${machine}, load average ${loadavg()[0].toFixed(1)} at the start.`,
    ...(size === 1 ? [] : [`**Not for publishing:** run at ${size} of the full size.`]),
    ...(onlyOurs ? ["**Not for publishing:** the peers' figures are from an earlier run, where one was saved."] : []),
    "",
    "| Work | Target | harnessgrid | Against | Ratio | Result |",
    "| --- | --- | --: | --: | --: | --- |",
  ].join("\n");
}
