import { type Command, Option } from "commander";
import type { GridKey, Overrides } from "../../runner/grid.ts";
import { repeated } from "./values.ts";

type Kind = "list" | "number" | "text";

/** Harbor's short flags keep their meaning. Each replaces a key of the grid. */
export const FLAGS: [key: GridKey, kind: Kind, flags: string, description: string][] = [
  ["tasks", "list", "-p, --path <tasks>", "a suite's name, a git URL, a task folder or a folder of tasks"],
  ["harnesses", "list", "-a, --agent <harness>", "a harness, as name, name@version or a file (default: builtin)"],
  ["models", "list", "-m, --model <vendor/model>", "a model from the catalogue"],
  ["judge", "text", "--judge <vendor/model>", "the model that grades the tasks that need a judge"],
  ["profiles", "list", "--profile <profile>", "a profile's name or file (default: each harness's own)"],
  ["repeats", "number", "-k, --n-attempts <count>", "repeats of each task in each cell (default: 1)"],
  ["concurrency", "number", "-n, --n-concurrent <count>", "trials at once (default: 4)"],
  ["max_tasks", "number", "-l, --n-tasks <count>", "only the first tasks"],
  ["include", "list", "-i, --include-task-name <glob>", "only the tasks that match"],
  ["exclude", "list", "-x, --exclude-task-name <glob>", "leave out the tasks that match"],
  ["tags", "list", "--tag <tag>", "only the tasks with this tag, keyword, category or language"],
  ["exclude_tags", "list", "--exclude-tag <tag>", "leave out the tasks with this tag"],
  ["difficulty", "list", "--difficulty <level>", "only the tasks of this difficulty"],
  ["sample", "number", "--sample <count>", "only so many tasks, drawn from the seed"],
  ["sandbox", "text", "-e, --env <sandbox>", "docker, local, kubernetes or auto (default: auto)"],
  ["pass_env", "list", "--pass-env <name>", "a host variable that a task may have"],
  ["allow", "list", "--allow <access>", "host access that a task's compose file may have"],
  ["retries", "number", "-r, --max-retries <count>", "further attempts after a fault (default: 2)"],
  ["budget", "text", "--budget <money>", 'the most that the whole run may cost, such as "20 USD"'],
  ["window", "text", "--window <window>", "any or off-peak (default: any)"],
  ["seed", "number", "--seed <number>", "draws the sample and the order of trials (default: 0)"],
];

export function withGridFlags(command: Command): Command {
  return withSettingFlags(command.argument("[grid]", "a grid file; flags replace its keys")).option(
    "--json",
    "print JSON",
  );
}

/** `keys` narrows the flags to those that a command has a use for. */
export function withSettingFlags(command: Command, keys?: GridKey[]): Command {
  for (const [, kind, flags, description] of FLAGS.filter(([key]) => keys?.includes(key) ?? true)) {
    const option = new Option(flags, kind === "list" ? `${description}; repeatable` : description);
    if (kind === "list") option.argParser(repeated);
    command.addOption(option);
  }
  return command;
}

export function overridesOf(options: Record<string, unknown>): Overrides {
  const given = FLAGS.flatMap(([key, kind, flags]) => {
    const option = new Option(flags);
    const typed = options[option.attributeName()];
    const value = kind === "number" && /^-?[\d.]+$/.test(String(typed)) ? Number(typed) : typed;
    return typed === undefined ? [] : [[key, { flag: option.short ?? option.long, value }]];
  });
  return Object.fromEntries(given);
}
