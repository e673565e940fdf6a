import { realpathSync, statSync } from "node:fs";
import type { Command } from "commander";
import { isPack } from "../../results/pack/format.ts";

const RUN_ARGUMENTS = ["run", "runs", "baseline", "candidate"];
/** What these add to a run would go with its temporary folder. */
const NEED_A_FOLDER = ["fork", "regrade", "pack"];

/** Lets every command that only reads runs take a pack in place of a folder. */
export function registerOpenPacks(program: Command): void {
  program.hook("preAction", async (_, command) => {
    if (NEED_A_FOLDER.includes(command.name())) return;
    // A pack that is named twice is one run, as a folder would be.
    const folders = new Map<string, string>();
    const open = async (path: string | undefined): Promise<string | undefined> => {
      if (!path || !isPack(path) || !statSync(path, { throwIfNoEntry: false })?.isFile()) return path;
      const realPath = realpathSync(path);
      if (!folders.has(realPath)) folders.set(realPath, await (await import("../packs.ts")).unpackForNow(path));
      return folders.get(realPath);
    };
    for (const [index, argument] of command.registeredArguments.entries()) {
      if (!RUN_ARGUMENTS.includes(argument.name())) continue;
      const opened = [];
      for (const path of [command.processedArgs[index]].flat()) opened.push(await open(path));
      command.processedArgs[index] = argument.variadic ? opened : opened[0];
    }
  });
}
