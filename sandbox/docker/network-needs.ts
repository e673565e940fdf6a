// Apart from the fence, so that a plan loads nothing that only a running sandbox needs.
import { modesOf } from "../network/policy.ts";
import type { Environment } from "../types.ts";

/** Sidecars need a network of their own, whose names only the gate can keep apart from the world's. */
export function needsGate(environment: Environment): boolean {
  const modes = modesOf(environment);
  return modes.has("allowlist") || (modes.size > 1 && environment.composeFile !== undefined);
}

/** Sidecars that are public throughout have their way out by their own networks. */
export function needsOpenNetwork(environment: Environment): boolean {
  const modes = modesOf(environment);
  return modes.has("public") && (modes.size > 1 || environment.composeFile === undefined);
}
