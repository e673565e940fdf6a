import { type Command, InvalidArgumentError } from "commander";
import { withClaimFlag } from "../flags/verdict.ts";
import type { ViewFlags } from "../view.ts";

export function registerView(program: Command): void {
  const command = program
    .command("view")
    .description("serve the dashboards and trajectories of runs on loopback, live while they go on")
    .argument("<runs...>", "run folders")
    .option("--port <number>", "the port, or 0 for any (default: 7654, or any if that is in use)", port);
  withClaimFlag(command)
    .option("--json", "print the address as JSON")
    .addHelpText("after", "\nExample:\n  harnessgrid view runs/first runs/second")
    .action(async (runs: string[], flags: ViewFlags) => (await import("../view.ts")).view(runs, flags));
}

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError("Use a number from 0 to 65535.");
  return Number(text);
}
