import { existsSync, mkdtempSync } from "node:fs";
import { basename, join, normalize, resolve } from "node:path";
import { isPack, PACK_EXTENSION } from "../results/pack/format.ts";
import { packRun } from "../results/pack/pack.ts";
import { unpackRun } from "../results/pack/unpack.ts";
import { InputError } from "../support/errors.ts";
import { temporaryPrefix } from "../support/temporary.ts";
import { print, printJson } from "./print.ts";
import { wholeOrNothing } from "./stopping.ts";

export interface PackFlags {
  output?: string;
  force?: boolean;
  json?: boolean;
}

export async function printPack(run: string, { output, force, json }: PackFlags): Promise<void> {
  const file = output ?? normalize(join(run, "..", basename(resolve(run)) + PACK_EXTENSION));
  if (!isPack(file)) throw new InputError(`${file}: a pack's name must end in ${PACK_EXTENSION}.`);
  if (!force && existsSync(file))
    throw new InputError(`${file}: it is there already. Choose another path, or add --force.`);
  const bytes = await wholeOrNothing((interrupt) => packRun(run, file, interrupt));
  if (bytes === undefined) return;
  if (json) printJson({ path: resolve(file), bytes });
  else print(`Wrote ${file}, ${Math.ceil(bytes / 1000).toLocaleString("en")} KB. The run folder is unchanged.`);
}

export async function printUnpack(pack: string, { output, json }: PackFlags): Promise<void> {
  if (!isPack(pack)) throw new InputError(`${pack}: a pack's name ends in ${PACK_EXTENSION}.`);
  const dir = output ?? pack.slice(0, -PACK_EXTENSION.length);
  if (!(await wholeOrNothing((interrupt) => unpackRun(pack, dir, interrupt).then(() => true)))) return;
  if (json) printJson({ path: resolve(dir) });
  else print(`Wrote ${dir}.`);
}

/** A folder that lasts as long as this process, and gives the run the pack's name. */
export async function unpackForNow(pack: string): Promise<string> {
  const dir = join(mkdtempSync(temporaryPrefix()), basename(pack).slice(0, -PACK_EXTENSION.length) || "run");
  await unpackRun(pack, dir);
  return dir;
}
