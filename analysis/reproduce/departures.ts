// Where a cell's set-up is not the claim's.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { PROVIDERS } from "../../gateway/providers.ts";
import { loadProfile } from "../../profiles/load.ts";
import { recordOf } from "../../profiles/record.ts";
import type { Profile } from "../../profiles/types.ts";
import { findTasks } from "../../tasks/find.ts";
import { gitSourceOf } from "../../tasks/suites/source.ts";
import type { CellResults } from "../cells.ts";
import { counted, someOf } from "../formats.ts";
import { withoutPrefix } from "../select.ts";
import { differingSettings, endpointOf, limitsOf, profileOf, type SetUp, timeoutOf, upstreamName } from "../set-up.ts";
import { type Claim, claimedModel, digestOf } from "./claim.ts";

export interface Departure {
  kind: string;
  claim: string;
  run: string;
  /** `blocks` makes the run not comparable, `noted` does not, and `unchecked` is what one side does not state. */
  weight: "blocks" | "noted" | "unchecked";
}

/** A cell that has run, or one that is only planned. */
export type Judged = SetUp &
  Pick<CellResults, "scripted" | "translated" | "sandboxes" | "started" | "tool_calls"> & { taskNames: string[] };

const SAMPLING = ["effort", "temperature", "top_p"] as const;
/** What Harbor's agents call them. */
const OPTION_NAMES = { effort: "reasoning_effort", temperature: "temperature", top_p: "top_p" };

function compared(kind: string, claim: unknown, run: unknown, weight: Departure["weight"] = "blocks"): Departure[] {
  if (claim === undefined || run === undefined) {
    return [{ kind, claim: String(claim ?? "not stated"), run: String(run ?? "not on record"), weight: "unchecked" }];
  }
  const isSame = String(claim).toLowerCase() === String(run).toLowerCase();
  return isSame ? [] : [{ kind, claim: String(claim), run: String(run), weight }];
}

export function departuresOf(claim: Claim, cell: Judged): Departure[] {
  const order = ["blocks", "noted", "unchecked"];
  return [
    ...ofModel(claim, cell),
    ...ofTasks(claim, cell),
    ...ofHarness(claim, cell),
    ...ofProfile(claim, cell),
    ...(claim.tools === false ? compared("tool calls", 0, cell.tool_calls ?? undefined) : []),
    ...(cell.translated ? compared("protocol", "the harness's own", "translated", "noted") : []),
    ...(cell.sandboxes?.includes("local") ? compared("sandbox", "the tasks' images", "local", "noted") : []),
  ].sort((a, b) => order.indexOf(a.weight) - order.indexOf(b.weight));
}

function ofModel(claim: Claim, cell: Judged): Departure[] {
  const { model, model_since } = claim;
  const ownUrl = typeof model === "string" ? undefined : model.base_url;
  const vendor = claimedModel(claim).split("/")[0]?.toLowerCase() ?? "";
  const claimedUrl = ownUrl ?? (Object.hasOwn(PROVIDERS, vendor) ? PROVIDERS[vendor]?.base_url : undefined);
  const origin = (url: string | undefined): string | undefined => url && URL.parse(url)?.origin;
  const began = cell.started && new Date(cell.started.first).toISOString().slice(0, 10);
  return [
    ...(cell.scripted ? compared("model", "a real model", "the scripted model") : []),
    ...compared("model", withoutPrefix(claimedModel(claim)), withoutPrefix(upstreamName(cell))),
    ...(model_since && (!began || began < model_since)
      ? compared("date", `from ${model_since}`, began ?? undefined)
      : []),
    ...compared("endpoint", origin(claimedUrl), origin(endpointOf(cell)), "noted"),
  ];
}

function ofTasks({ suite, dir }: Claim, { taskNames, source: { manifest } }: Judged): Departure[] {
  if (taskNames.length !== suite.size) {
    return compared("tasks", counted(suite.size, "task"), counted(taskNames.length, "task"));
  }
  // Judging a run fetches a suite only if the claim has no other way to name its tasks.
  const isAtHand =
    suite.path === "starter" ||
    (suite.path !== undefined &&
      (gitSourceOf(suite.path, dir) ? !suite.names_sha256 : existsSync(resolve(dir, suite.path))));
  const tasks = isAtHand && suite.path ? findTasks(suite.path, dir) : undefined;
  const digest = suite.names_sha256?.toLowerCase() ?? (tasks && digestOf(tasks.map(({ name }) => name)));
  if (digest === undefined) return compared("task names", undefined, someOf(taskNames, 2));
  if (digest !== digestOf(taskNames)) return compared("tasks", `those of ${suite.name}`, "as many, but others");

  if (tasks && !manifest.imported) {
    const changed = tasks.filter(({ name, hash }) => manifest.tasks[name]?.hash !== hash).map(({ name }) => name);
    return changed.length > 0 ? compared("task version", `as in ${suite.path}`, `another of ${someOf(changed)}`) : [];
  }
  const versions = taskNames.flatMap((name) => {
    const task = manifest.tasks[name];
    return task?.suite?.version ?? /@(.+)$/.exec(`${task?.metadata?.dataset}`)?.[1] ?? [];
  });
  return compared("task version", suite.version, [...new Set(versions)].join(" and ") || undefined);
}

function ofHarness(claim: Claim, { harness, source }: Judged): Departure[] {
  const [name, version] = claim.harness?.split("@") ?? [];
  const [ranName, inName] = harness.split("@");
  const other = compared("harness", name, ranName);
  if (other.length > 0) return other;
  return compared("harness version", version, source.manifest.harnesses[harness]?.version ?? inName);
}

/** The claim's profile with its sampling and limits, or undefined when it names none. */
export function claimedProfile({ profile, sampling, limits, dir }: Claim): Profile | undefined {
  const loaded = profile === undefined ? undefined : loadProfile(profile, dir);
  return loaded && { ...loaded, ...sampling, limits: { ...loaded.limits, ...limits } };
}

function ofProfile(claim: Claim, cell: Judged): Departure[] {
  const { manifest } = cell.source;
  const wanted = claimedProfile(claim);
  const ran = profileOf(cell);
  const options = (ran.options ?? {}) as Record<string, unknown>;
  const sampling = SAMPLING.flatMap((key) => {
    const value = manifest.imported ? options[OPTION_NAMES[key]] : (ran[key] ?? "the default");
    const claimed = (wanted ?? claim.sampling)?.[key];
    const isUnpinned = claimed === undefined && (value === undefined || value === "the default");
    return isUnpinned ? [] : compared(key, claimed, value);
  });
  // A score with no word on limits is one at each task's own timeout, and with no others.
  const profiles = { [cell.profile]: { limits: wanted?.limits ?? claim.limits ?? {} } };
  const asClaimed = { ...cell, source: { manifest: { ...manifest, profiles } } };
  const limits = [
    ...compared("timeout", timeoutOf(asClaimed), timeoutOf(cell)),
    ...compared("limits", limitsOf(asClaimed), limitsOf(cell)),
  ];
  if (!wanted) return [...compared("profile", undefined, cell.profile), ...sampling, ...limits];
  if (manifest.imported) {
    // An import calls every profile standard unless it is told otherwise, so only a match says anything.
    const unknown: Departure = { kind: "profile", claim: wanted.name, run: cell.profile, weight: "unchecked" };
    return [...(cell.profile === wanted.name ? [] : [unknown]), ...sampling, ...limits];
  }
  const changed = differingSettings(recordOf(wanted), ran).filter((key) => !SAMPLING.some((it) => it === key));
  const name = changed.includes("base") ? cell.profile : `${cell.profile}, with another ${changed.join(", ")}`;
  const profile: Departure = { kind: "profile", claim: wanted.name, run: name, weight: "blocks" };
  return [...(changed.length > 0 ? [profile] : []), ...sampling, ...limits];
}
