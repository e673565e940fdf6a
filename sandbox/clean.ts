// Removes what this user's dead runners left, and nothing else.
import { InputError, messageOf } from "../support/errors.ts";
import type { Leftover } from "../support/leftover.ts";
import { ownershipOf } from "../support/owner.ts";
import { temporaryFiles } from "../support/temporary.ts";
import type { SandboxName } from "./types.ts";

export interface Cleaning {
  items: (Pick<Leftover, "kind" | "name"> & { action: "removed" | "would remove" | "kept" | "failed"; why?: string })[];
  /** Where it could not look. */
  notes: string[];
}

const WHY_KEPT = { abandoned: undefined, live: "of a run that is under way", foreign: "of another user or machine" };

export async function cleanUp(
  sandbox: SandboxName | "auto",
  { images = false, dryRun = false }: { images?: boolean; dryRun?: boolean },
  others: Leftover[] = [],
): Promise<Cleaning> {
  const cleaning: Cleaning = { items: [], notes: [] };
  const { trials, cached } = await onEngine(sandbox, images, cleaning.notes);
  const pods = sandbox === "kubernetes" ? await (await import("./kubernetes/leftovers.ts")).clusterLeftovers() : [];
  const ofRuns = [...pods, ...trials, ...temporaryFiles()];
  const isBusy =
    ofRuns.some(({ owner }) => ownershipOf(owner) === "live") ||
    trials.some(({ owner }) => ownershipOf(owner) === "foreign");

  for (const leftover of [...ofRuns, ...cached, ...others]) {
    const { kind, name, owner, remove } = leftover;
    const isWanted = isBusy && cached.includes(leftover);
    const why = WHY_KEPT[ownershipOf(owner)] ?? (isWanted ? "a run that is under way may need it" : undefined);
    try {
      if (!why && !dryRun) await remove();
      cleaning.items.push({
        kind,
        name,
        ...(why ? { action: "kept", why } : { action: dryRun ? "would remove" : "removed" }),
      });
    } catch (error) {
      cleaning.items.push({ kind, name, action: "failed", why: messageOf(error).trim() });
    }
  }
  return cleaning;
}

async function onEngine(
  sandbox: SandboxName | "auto",
  images: boolean,
  notes: string[],
): Promise<{ trials: Leftover[]; cached: Leftover[] }> {
  const nothing = { trials: [], cached: [] };
  if (sandbox === "local") return nothing;
  const { cachedLeftovers, trialLeftovers } = await import("./docker/leftovers.ts");
  const { openEngine } = await import("./docker/provider.ts");
  try {
    const { docker } = (await openEngine()).engine;
    return { trials: await trialLeftovers(docker), cached: images ? await cachedLeftovers(docker) : [] };
  } catch (error) {
    if (sandbox === "docker" || images) throw new InputError(messageOf(error));
    notes.push(messageOf(error));
    return nothing;
  }
}
