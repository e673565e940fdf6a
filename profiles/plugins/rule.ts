import { z } from "zod";

const RULE = /^([\w*-]+)(?:\((.+)\))?$/s;

/** A permission rule as Claude Code writes one: a tool, with or without a pattern. */
export const ruleSchema = z
  .string()
  .trim()
  .regex(RULE, "must be a tool's name, or a name and a pattern, as in bash(rm *)")
  .refine((rule) => !parseRule(rule).pattern?.startsWith("~"), "cannot start with ~. Write the whole path.");

export function parseRule(rule: string): { tool: string; pattern: string | undefined } {
  const [, tool = rule, pattern] = RULE.exec(rule) ?? [];
  return { tool, pattern: pattern === "*" ? undefined : pattern };
}
