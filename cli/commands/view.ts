import { type Command, InvalidArgumentError } from "commander";
import { print, printJson, printNote } from "../print.ts";
import { withClaimFlag } from "./report.ts";

export function registerView(program: Command): void {
  const command = program
    .command("view")
    .description("serve the dashboards and trajectories of runs on loopback, live while they go on")
    .argument("<runs...>", "run folders")
    .option("--port <number>", "the port, or 0 for any (default: 7654, or any if that is in use)", port);
  withClaimFlag(command)
    .option("--json", "print the address as JSON")
    .addHelpText("after", "\nExample:\n  harnessgrid view runs/first runs/second")
    .action(async (runs: string[], options: { port?: number; claim?: string[]; json?: boolean }) => {
      const { startViewer } = await import("../../dashboards/view/server.ts");
      const viewer = await startViewer(runs, { port: options.port, claims: options.claim });
      // Ctrl-C is how this command ends, so it is no interruption.
      for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void viewer.close());
      if (options.json) printJson({ url: viewer.url, runs: viewer.runs });
      else print(viewer.url);
      printNote("Open that in a browser. Ctrl-C stops the viewer, and leaves the run alone.");
    });
}

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError("Use a number from 0 to 65535.");
  return Number(text);
}
