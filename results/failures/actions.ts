// What an agent did, in terms that hold for every harness's tools.
import { argumentsOf, isTurn, type Step } from "../transcript.ts";

export interface Action {
  step: number;
  tool: string;
  arguments: string;
  /** For a shell, or any tool that runs code. */
  command: string | undefined;
  path: string | undefined;
  result: string | null;
  isError: boolean;
  isMain: boolean;
}

const COMMAND_FIELDS = ["command", "cmd", "keystrokes", "code", "script"];
const PATH_FIELDS = ["path", "file_path", "filePath", "absolute_path", "file", "dir_path"];

export function actionsOf(steps: Step[]): Action[] {
  return steps.flatMap((step): Action[] => {
    const { calls = [], observation = null, text, role } = step;
    const isMain = isTurn(step);
    if (calls.length === 0) {
      const isCommand = role === "agent" && observation !== null;
      const inText = { tool: "reply", arguments: text, command: text, path: undefined };
      return isCommand ? [{ step: step.step, isMain, result: observation, isError: false, ...inText }] : [];
    }
    return calls.map((call, index) => {
      const fields = argumentsOf(call) ?? {};
      const path = firstText(fields, PATH_FIELDS);
      return {
        step: step.step,
        isMain,
        tool: call.name,
        arguments: call.arguments,
        // An editor's `command` is a verb such as `view`.
        command: path === undefined ? firstText(fields, COMMAND_FIELDS) : undefined,
        path,
        result: call.result ?? (index === calls.length - 1 ? observation : null),
        isError: call.is_error === true,
      };
    });
  });
}

/** A short stretch on one line, to quote in a sentence. */
export function excerpt(text: string, from = 0): string {
  const line = text
    .slice(from, from + 400)
    .replace(/\s+/g, " ")
    .trim();
  return line.length > 120 ? `${line.slice(0, 119).replace(/[\ud800-\udbff]$/, "")}…` : line;
}

function firstText(fields: Record<string, unknown>, names: string[]): string | undefined {
  const value = names.map((name) => fields[name]).find((it) => typeof it === "string" || Array.isArray(it));
  return Array.isArray(value)
    ? value
        .filter((word) => typeof word === "string")
        .join(" ")
        .replace(/^\S*sh -l?c /, "")
    : (value as string | undefined);
}
