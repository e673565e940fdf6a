import type { Sandbox } from "../../../sandbox/types.ts";
import type { Agent } from "../types.ts";

/** One value for a main agent and all its subagents, made when the main agent loads. */
export function perTrial<Value>(): (agent: Agent, make: () => Value) => Value {
  const values = new WeakMap<Sandbox, Value>();
  return ({ sandbox, depth }, make) => {
    const value = (depth > 0 && values.get(sandbox)) || make();
    values.set(sandbox, value);
    return value;
  };
}
