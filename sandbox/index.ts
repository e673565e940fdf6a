import { InputError } from "../support/errors.ts";
import type { SandboxName, SandboxProvider } from "./types.ts";

/**
 * The first of `names` that works on this machine.
 * `secret` names host folders that no sandbox may see, even where they lie among the host's programs.
 */
export async function openSandboxProvider(names: SandboxName[], secret: string[]): Promise<SandboxProvider> {
  const reasons: string[] = [];
  for (const name of names) {
    try {
      if (name === "kubernetes") return await (await import("./kubernetes/provider.ts")).openKubernetes();
      return name === "docker"
        ? await (await import("./docker/provider.ts")).openDocker()
        : await (await import("./local/provider.ts")).openLocal(secret);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      reasons.push(error.message);
    }
  }
  throw new InputError(reasons.join("\n"));
}
