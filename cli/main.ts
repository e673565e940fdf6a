#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import manifest from "../package.json" with { type: "json" };
import { InputError, isSystemError, RunStopped } from "../support/errors.ts";
import { COMMANDS } from "./commands/index.ts";
import { EXIT } from "./exit-codes.ts";
import { repeated } from "./flags/values.ts";
import { printNote } from "./print.ts";

const program = new Command("harnessgrid").description(manifest.description).version(manifest.version).exitOverride();
program
  .configureHelp({ showGlobalOptions: true })
  .option("--env-file <file>", "read variables, such as keys, from a file; repeatable", repeated)
  .addHelpText("after", "\nExamples:\n  harnessgrid demo\n  harnessgrid run grid.yaml --env-file .env")
  .hook("preAction", async () => {
    const { envFile } = program.opts();
    if (envFile) (await import("./env-file.ts")).loadEnvFiles(envFile);
  });
for (const register of COMMANDS) register(program);

// Node spares only node_modules these warnings, and a user can do nothing about a bundled library's `url.parse`.
process.noDeprecation = true;
// Progress that nobody can read, as after its terminal has closed, is no reason to lose the trials under way.
process.stderr.on("error", () => {});
// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.badInput;
  } else if (error instanceof InputError || error instanceof RunStopped || isSystemError(error)) {
    printNote(`error: ${error.message}`);
    process.exitCode = error instanceof RunStopped ? EXIT.incomplete : EXIT.badInput;
  } else {
    throw error;
  }
}
