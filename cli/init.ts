import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { InputError } from "../support/errors.ts";
import { packagePath } from "../support/package-path.ts";
import { print } from "./print.ts";

const GRID = `
# Every model × harness × profile is a cell, and each cell runs each task. Paths are relative to this file.
# As it stands this calls no model: \`oracle\` runs each task's own solution, and \`nop\` does nothing.
harnesses: [oracle, nop]
tasks: [starter] # or ./my-tasks, terminal-bench@2.1, a git URL
sample: 5 # so many of the tasks; delete this to run them all
repeats: 1
budget: 5 USD # for the whole run, never exceeded

# For a real run, put these in place of "harnesses" above, and set the key. \`harnessgrid plan\` checks a grid for free.
# harnesses: [builtin, dsh] # \`harnessgrid harnesses list\` has them all
# profiles: [minimal, standard] # or a file of your own
# models:
#   - deepseek/deepseek-flash # from the catalogue; needs DEEPSEEK_API_KEY
#   - id: mine # any other endpoint
#     protocol: openai-chat # or openai-responses, anthropic-messages, gemini
#     base_url: http://127.0.0.1:8000/v1
#     api_key_env: MY_KEY # the variable's name, never the key
#     tariff: { currency: USD, input: 3, cache_read: 0.3, output: 15 } # per million tokens

# concurrency: 8 # trials at once
# sandbox: docker # default: docker if an engine answers, or else local
# window: off-peak # starts trials only in the cheap hours
`;

export function writeGrid(path: string): void {
  const file = /\.ya?ml$/i.test(path) ? path : join(path, "grid.yaml");
  if (existsSync(file)) throw new InputError(`${file} is there already. Name another file.`);
  mkdirSync(dirname(file), { recursive: true });
  const schema = relative(realpathSync(dirname(file)), packagePath("dist", "schemas", "grid.json"));
  writeFileSync(file, `# yaml-language-server: $schema=${schema}${GRID}`, { flag: "wx" });
  print(`Wrote ${file}. Next: harnessgrid run ${file}`);
}
