import type { Command } from "commander";

export function registerProfiles(program: Command): void {
  const profiles = program
    .command("profiles")
    .description("list the shipped profiles, or show what one resolves to")
    .addHelpText("after", "\nExample:\n  harnessgrid profiles show standard");

  profiles
    .command("list")
    .description("show the shipped profiles, bundles and plugins")
    .option("--json", "print JSON")
    .addHelpText("after", "\nExample:\n  harnessgrid profiles list")
    .action(async (flags: { json?: boolean }) => (await import("../profiles.ts")).listProfiles(flags));

  profiles
    .command("show")
    .description("show each value of a profile, the layer that set it, and the harnesses that honour it")
    .argument("<profile>", "a name, or a file such as ./lean.yaml")
    .option("--json", "print JSON")
    .addHelpText("after", "\nExample:\n  harnessgrid profiles show standard")
    .action(async (spec: string, flags: { json?: boolean }) =>
      (await import("../profiles.ts")).showProfile(spec, flags),
    );
}
