import { startViewer } from "../dashboards/view/server.ts";
import { print, printJson, printNote } from "./print.ts";

export interface ViewFlags {
  port?: number;
  claim?: string[];
  json?: boolean;
}

export async function view(runs: string[], { port, claim, json }: ViewFlags): Promise<void> {
  const viewer = await startViewer(runs, { port, claims: claim });
  // Ctrl-C is how this command ends, so it is no interruption.
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void viewer.close());
  if (json) printJson({ url: viewer.url, runs: viewer.runs });
  else print(viewer.url);
  printNote("Open that in a browser. Ctrl-C stops the viewer, and leaves the run alone.");
}
