import type { ConfigOf } from "../../../profiles/plugins/index.ts";
import { parseRule, ruleFault } from "../../../profiles/plugins/rule.ts";
import { SetupError } from "../../../sandbox/types.ts";
import { ToolError } from "../tool.ts";
import type { Agent, Hooks, ToolCall } from "../types.ts";
import { namesKnownNow, Subject } from "./rules.ts";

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
      const fault = ruleFault([...deny, ...(allow ?? [])], ...namesKnownNow(agent));
      if (fault) throw new SetupError(fault);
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
