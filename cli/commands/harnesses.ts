import { type Command, Option } from "commander";
import type { HarnessesFlags } from "../harnesses.ts";

export function registerHarnesses(program: Command): void {
  const harnesses = program
    .command("harnesses")
    .description("list the harnesses, or install some ahead of a run")
    .addHelpText("after", "\nExample:\n  harnessgrid harnesses list");
  const subcommand = (name: string): Command =>
    harnesses
      .command(name)
      .addOption(
        new Option("--arch <arch>", "the sandbox's processor (default: that of the `auto` sandbox)").choices([
          "x64",
          "arm64",
        ]),
      )
      .option("--json", "print JSON");

  subcommand("list")
    .description(
      "show each harness's tested version, the profiles and settings that it honours, and whether it is installed",
    )
    .addHelpText("after", "\nExample:\n  harnessgrid harnesses list")
    .action(async (flags: HarnessesFlags) => {
      const { listHarnesses } = await import("../harnesses.ts");
      await listHarnesses(flags);
    });

  subcommand("install")
    .description("fill the cache now, so that a later run needs no registry")
    .argument("[harnesses...]", "NAME or NAME@VERSION")
    .option("--all", "also the tested version of every harness")
    .addHelpText("after", "\nExample:\n  harnessgrid harnesses install dsh")
    .action(async (specs: string[], flags: HarnessesFlags) => {
      const { installHarnesses } = await import("../harnesses.ts");
      await installHarnesses(specs, flags);
    });
}
