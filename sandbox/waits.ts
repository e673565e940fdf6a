import type { SandboxProvider } from "./types.ts";

/** The provider for one trial. It adds up how long that trial's sandboxes, a verifier's too, waited for a machine. */
export function withWaits(provider: SandboxProvider): SandboxProvider & { waitedMs: number } {
  const timed = {
    name: provider.name,
    platform: provider.platform,
    waitedMs: 0,
    refusal: provider.refusal.bind(provider),
    prepare: provider.prepare.bind(provider),
    async start(...request: Parameters<SandboxProvider["start"]>) {
      const sandbox = await provider.start(...request);
      timed.waitedMs += sandbox.waitedMs ?? 0;
      return sandbox;
    },
  };
  return timed;
}
