import type { Hooks } from "./types.ts";

type Name = "aroundCall" | "aroundRequest" | "aroundRun";
type Step<Hook extends Name> = (input: Parameters<Required<Hooks>[Hook]>[0]) => ReturnType<Required<Hooks>[Hook]>;

/** `core` inside every plugin's hook of that name, the first plugin outermost. */
export function around<Hook extends Name>(plugins: Hooks[], name: Hook, core: Step<Hook>): Step<Hook> {
  return plugins.reduceRight<Step<Hook>>((next, plugin) => {
    const hook = plugin[name] as ((input: unknown, next: Step<Hook>) => ReturnType<Step<Hook>>) | undefined;
    return hook ? (input) => hook.call(plugin, input, (changed = input) => next(changed)) : next;
  }, core);
}
