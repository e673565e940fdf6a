import type { ConfigOf } from "../../../profiles/plugins/index.ts";
import { parseRule } from "../../../profiles/plugins/rule.ts";
import { SetupError } from "../../../sandbox/types.ts";
import { suggest } from "../../../support/suggest.ts";
import { ToolError } from "../tool.ts";
import type { Agent, Hooks, ToolCall } from "../types.ts";
import { KNOWN_NAMES, Subject, takesPattern } from "./rules.ts";

export function permissions(agent: Agent, { deny, allow }: ConfigOf<"permissions">): Hooks {
  function objection(call: ToolCall): string | undefined {
    const subject = new Subject(call, agent.sandbox.workdir);
    const rule = deny.find((it) => subject.touches(it));
    // A program can do nothing but make calls, and each of those comes here.
    if (!rule && (!allow || call.name === "run_code" || subject.isWithin(allow))) return undefined;
    if (!subject.parts && (!rule || parseRule(rule).pattern))
      return "The command cannot be checked: it is not valid bash, or is too long or too deeply nested.";
    return rule ? `The rule is ${rule}.` : `It allows only ${allow?.join(", ") || "nothing"}.`;
  }

  return {
    aroundRun(task, next) {
      const known = [...KNOWN_NAMES, ...agent.tools.map(({ name }) => name)];
      for (const rule of [...deny, ...(allow ?? [])]) checkRule(rule, known);
      return next(task);
    },
    aroundCall(call, next) {
      const why = objection(call);
      if (!why) return next(call);
      agent.log("denied", { id: call.id, name: call.name, why });
      // results/failures/signals.ts knows a denial by these words.
      throw new ToolError(`${call.name} was denied by permission policy. ${why}`);
    },
  };
}

/** A rule that can cover nothing would leave the trial under a label that is untrue. MCP tools differ by task. */
function checkRule(rule: string, known: string[]): void {
  const { tool, pattern } = parseRule(rule);
  if (tool.includes("*")) return;
  if (!tool.startsWith("mcp__") && !known.includes(tool)) {
    throw new SetupError(`The permission rule ${rule} names no tool. ${suggest(tool, known)}`);
  }
  if (pattern !== undefined && !takesPattern(tool)) {
    throw new SetupError(`The permission rule ${rule} has a pattern, and ${tool} takes none.`);
  }
}
