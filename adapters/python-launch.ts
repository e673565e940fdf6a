import { asset } from "./asset.ts";
import type { Launch } from "./launch.ts";
import { PLACES } from "./places.ts";

/** A script of `adapters/assets/`: the entry for `files`, and the path that it then has in the sandbox. */
export function pythonScript(name: string): { path: string; files: Record<string, string> } {
  return { path: `${PLACES.home}/${name}`, files: { [name]: asset(name) } };
}

/** In an argument, this becomes the instruction once the process has started. Standard input is then empty. */
export const INSTRUCTION = "<harnessgrid:instruction>";

/**
 * Runs a command of an installed PyPI package, such as `["mini", "--yolo"]`, or a `.py` file. Python ignores the task's
 * PYTHON* variables, modules and locale. The processes that the harness starts get the task's variables and `added`,
 * not `env`.
 */
export function pythonLaunch({ command, files, ...rest }: Launch, added: Record<string, string> = {}): Launch {
  const script = pythonScript("python-launcher.py");
  const launcher = [script.path, PLACES.taskEnv, JSON.stringify(added)];
  return {
    ...rest,
    command: [PLACES.python, "-I", "-u", "-X", "utf8", ...launcher, ...command],
    files: { ...files, ...script.files },
  };
}
