import * as z from "zod";
import { lookUp } from "../../gateway/protocols/json.ts";
import { suggest } from "../../support/suggest.ts";
import { CLAUDE_NAMES, EDITOR, SUBJECTS, TOOL_NAMES } from "./tool-names.ts";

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

/**
 * A rule that can cover nothing would leave a trial under a label that is untrue. `tools` are those beside the shipped
 * ones. A task may bring any MCP tool, so only a rule for one of `servers` is held to them.
 */
export function ruleFault(rules: string[], tools: string[] = [], servers: string[] = []): string | undefined {
  const known = [...new Set([...TOOL_NAMES, ...tools])];
  for (const rule of rules) {
    const { tool, pattern } = parseRule(rule);
    if (tool.includes("*")) continue;
    if (!isOthersMcpName(tool, servers) && !known.includes(tool))
      return `The permission rule ${rule} names no tool. ${suggest(tool, known)}`;
    const takesPattern = tool === EDITOR || lookUp(SUBJECTS, lookUp(CLAUDE_NAMES, tool) ?? tool);
    if (pattern !== undefined && !takesPattern)
      return `The permission rule ${rule} has a pattern, and ${tool} takes none.`;
  }
  return undefined;
}

/** Whether the name is of an MCP tool or server, and not of a tool of one of `servers`. */
export function isOthersMcpName(name: string, servers: string[]): boolean {
  return name.startsWith("mcp__") && !servers.some((server) => name.startsWith(`mcp__${server}__`));
}
