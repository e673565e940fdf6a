// How a cell was set up, in words that can be compared. Undefined is what its run does not record.
import { LABELS } from "../profiles/types.ts";
import type { CellResults } from "./cells.ts";

type Settings = Record<string, unknown>;

export type SetUp = Pick<CellResults, "model" | "harness" | "profile"> & {
  source: Pick<CellResults["source"], "manifest">;
};

export function modelOf({ source, model }: SetUp): Settings {
  return source.manifest.models[model] ?? {};
}

export function profileOf({ source, profile }: SetUp): Settings {
  return source.manifest.profiles[profile] ?? {};
}

/** The name sent upstream, where the run has it. */
export function upstreamName(cell: SetUp): string {
  return String(modelOf(cell).model ?? cell.model);
}

export function endpointOf(cell: SetUp): string | undefined {
  const { endpoints } = modelOf(cell) as { endpoints?: { base_url: string }[] };
  return endpoints?.[0]?.base_url;
}

/** A limit of harnessgrid's, or one of the options by which Harbor changes a task's timeout. */
export function timeoutOf(cell: SetUp): string | undefined {
  const { limits, options } = profileOf(cell) as { limits?: Settings; options?: Settings };
  if (!limits && !options) return undefined;
  const changes = Object.entries(options ?? {}).filter(([name]) => name.includes("timeout"));
  return limits?.time_sec ? `at most ${limits.time_sec} s` : inWords(changes) || "each task's own";
}

/** Those on a trial's cost, tokens and requests. */
export function limitsOf(cell: SetUp): string | undefined {
  const { limits } = profileOf(cell) as { limits?: Settings };
  return limits && (inWords(Object.entries(limits).filter(([name]) => name !== "time_sec")) || "none");
}

/** The keys in which two profiles differ, leaving out their limits, and what they are called or made from. */
export function differingSettings(a: Settings, b: Settings): string[] {
  const keys = [...new Set([...Object.keys(a), ...Object.keys(b)])];
  return keys.filter(
    (key) => ![...LABELS, "limits"].includes(key) && JSON.stringify(a[key]) !== JSON.stringify(b[key]),
  );
}

function inWords(settings: [string, unknown][]): string {
  const text = (value: unknown): string => (value instanceof Object ? Object.values(value).join(" ") : String(value));
  return settings
    .map(([name, value]) => `${name} ${text(value)}`)
    .sort()
    .join(", ");
}
