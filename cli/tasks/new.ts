import { resolve } from "node:path";
import { scaffoldTask } from "../../tasks/scaffold.ts";
import { print, printJson } from "../print.ts";

export function newTask(dir: string, { image, json }: { image?: string; json?: boolean }): void {
  const files = scaffoldTask(dir, image);
  const next = [`Try it:    harnessgrid tasks shell ${dir} --grade`, `Prove it:  harnessgrid tasks check ${dir}`];
  if (json) printJson({ dir: resolve(dir), files });
  else print([`Wrote ${dir}:`, ...files.map((file) => `  ${file}`), "", ...next].join("\n"));
}
