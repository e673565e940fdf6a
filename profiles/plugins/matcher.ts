// Which events a hook's matcher lets through. A hook that can never fire would leave a trial under an untrue label.
import { suggest } from "../../support/suggest.ts";
import type { HookEvent, HooksFile } from "./hooks-file.ts";
import { isOthersMcpName, ruleFault } from "./rule.ts";
import { TOOL_NAMES } from "./tool-names.ts";

export const SUBAGENT_TYPE = "general-purpose";

/** All that a matcher is ever held against, for the events that are not about a tool. */
const OCCASIONS: Partial<Record<HookEvent, string[]>> = {
  SessionStart: ["startup", "compact"],
  PostCompact: ["auto"],
  SubagentStart: [SUBAGENT_TYPE],
  SubagentStop: [SUBAGENT_TYPE],
  SessionEnd: ["other"],
};
const CODEX_TOOL_NAMES = [...TOOL_NAMES.filter((name) => name !== "Task"), "apply_patch", "spawn_agent"];

const PLAIN = /^[\w ,|-]+$/;
/** A regular expression that is only a list of whole names, as Codex's are often written. */
const ANCHORED = /^\^(?:([\w-]+)|\((?:\?:)?([\w|-]+)\))\$$/;

/** A matcher of plain words is a list of exact names, and any other is a regular expression. */
export function matches(matcher: string, names: readonly string[]): boolean {
  if (matcher === "" || matcher === "*") return true;
  if (PLAIN.test(matcher)) return namesIn(matcher).some((name) => names.includes(name));
  const pattern = new RegExp(matcher);
  return names.some((name) => pattern.test(name));
}

/** Throws for a matcher that is no regular expression, or that none of its event's occasions fits. */
export function checkMatcher(event: HookEvent, matcher: string): void {
  const occasions = OCCASIONS[event];
  if (matches(matcher, occasions ?? []) || !occasions) return;
  throw new Error(`${event} fires only for ${occasions.join(" or ")}, never for "${matcher}"`);
}

/**
 * Why a hook can never fire. `tools` and `servers` are as for `ruleFault`. One live name in a list will do,
 * since people list tools such as MultiEdit beside Edit. An open pattern may be meant for a task's MCP tools.
 */
export function hookFault(
  { file, written_for = file.writtenFor }: { file: HooksFile; written_for?: string | undefined },
  tools: string[] = [],
  servers: string[] = [],
): string | undefined {
  const known = [...new Set([...(written_for === "codex" ? CODEX_TOOL_NAMES : TOOL_NAMES), ...tools])];
  const isTool = (name: string): boolean =>
    known.includes(name) || (/^mcp__.+__./.test(name) && isOthersMcpName(name, servers));
  for (const { event, matcher, if: rule } of file.hooks) {
    if (!event.includes("ToolUse")) {
      if (rule) return `A ${event} hook with an \`if\` never runs, as in Claude Code: a rule is about a tool call.`;
      continue;
    }
    const names = namesIn(matcher);
    if (names[0] !== undefined && !names.some(isTool)) {
      const hint = /^mcp__(?!.+__)/.test(names[0]) ? `All of a server's are ${names[0]}__.*` : suggest(names[0], known);
      return `The ${event} matcher "${matcher}" names no tool. ${hint}`;
    }
    const fault = rule && ruleFault([rule], tools, servers);
    if (fault) return `The \`if\` of a ${event} hook never holds. ${fault}`;
  }
  return undefined;
}

/** None for a matcher that is not a list of names. */
function namesIn(matcher: string): string[] {
  const [, one, several] = ANCHORED.exec(matcher) ?? [];
  const list = PLAIN.test(matcher) ? matcher : (one ?? several);
  return list?.split(/[,|]/).map((name) => name.trim()) ?? [];
}
