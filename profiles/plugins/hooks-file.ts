// A hooks.json of Claude Code or Codex, or a settings.json that holds `hooks`.

import { basename, dirname } from "node:path";
import * as z from "zod";
import { InputError, messageOf } from "../../support/errors.ts";
import { closedObject } from "../../support/schema.ts";
import { suggest } from "../../support/suggest.ts";
import { readYamlFile } from "../../support/yaml-file.ts";
import { checkMatcher } from "./matcher.ts";
import { ruleSchema } from "./rule.ts";

const HOOK_EVENTS = [
  ...["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostCompact"],
  ...["SubagentStart", "SubagentStop", "Stop", "SessionEnd"],
] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

/** The other events of Claude Code 2.1.358 and Codex 0.177.4. */
const NEVER_FIRED = `PreCompact PostToolBatch PermissionRequest PermissionDenied Notification UserPromptExpansion
  StopFailure Interrupt PreModelSwitch PostModelSwitch Setup TeammateIdle TaskCreated TaskCompleted Elicitation
  ElicitationResult ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded CwdChanged FileChanged DirectoryAdded
  MessageDisplay PreSkillShellCommand`.split(/\s+/);

const commandText = z.string().refine((text) => !text.includes("\0"), "cannot hold a NUL character");
const forPeople = z.unknown().optional();

const handlerSchema = closedObject({
  type: z.literal("command"),
  command: commandText.min(1),
  args: z.array(commandText).optional(),
  if: ruleSchema.optional(),
  timeout: z.number().positive().max(1_000_000).default(600),
  onFailure: z.enum(["continue", "block"]).optional(),
  once: z.boolean().optional(),
  async: z.boolean().optional(),
  asyncRewake: z.literal(false, "cannot be honoured: nothing wakes an agent that has stopped").optional(),
  additionalContextLimit: z.int().nonnegative().optional(),
  shell: z.literal("bash", "must be bash").optional(),
  ...{ statusMessage: forPeople, description: forPeople, commandWindows: forPeople, command_windows: forPeople },
});

const groupSchema = closedObject({
  matcher: z.string().nullish(),
  description: forPeople,
  hooks: z.array(
    z
      .looseObject({
        type: z.literal("command", { error: ({ input }) => `must be "command", not ${JSON.stringify(input)}` }),
      })
      .pipe(handlerSchema),
  ),
});

const fileSchema = z.object({
  hooks: z.record(z.string(), z.array(groupSchema)),
  disableAllHooks: z.literal(false, "turns off every hook in the file").optional(),
});

export type Hook = Pick<
  z.output<typeof handlerSchema>,
  "command" | "args" | "if" | "timeout" | "onFailure" | "once" | "async"
> & { event: HookEvent; matcher: string };

/** Holds only what changes a run, since it is part of the profile's hash. */
export interface HooksFile {
  hooks: Hook[];
  /** The two share the format, and differ in what a hook reads. */
  writtenFor: "claude-code" | "codex";
}

export function readHooksFile(file: string): HooksFile {
  const { value, locate } = readYamlFile(file, fileSchema);
  const found = Object.entries(value.hooks)
    .filter(([, groups]) => groups.length > 0)
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const refusals = found.flatMap(([name]) => {
    if (HOOK_EVENTS.includes(name as HookEvent)) return [];
    const why = NEVER_FIRED.includes(name)
      ? `the built-in harness never fires ${name}. Remove it from the file.`
      : `unknown event "${name}". ${suggest(name, HOOK_EVENTS)}`;
    return `${locate(["hooks", name])}: ${why}`;
  });
  if (refusals.length > 0) throw new InputError(refusals.join("\n"));

  const hooks = found.flatMap(([name, groups]) =>
    groups.flatMap((group, index) => {
      const [event, matcher] = [name as HookEvent, group.matcher ?? ""];
      try {
        checkMatcher(event, matcher);
      } catch (error) {
        throw new InputError(`${locate(["hooks", name, index, "matcher"])}: ${messageOf(error)}.`);
      }
      return group.hooks.map(({ command, args, if: rule, timeout, onFailure, once, async }) => ({
        ...{ event, matcher, command, args, if: rule, timeout, onFailure, once, async },
      }));
    }),
  );
  if (hooks.length === 0) throw new InputError(`${file} holds no hooks.`);
  const isCodex =
    basename(dirname(file)) === ".codex" || hooks.some((it) => /apply_patch|spawn_agent/.test(it.matcher));
  return { hooks, writtenFor: isCodex ? "codex" : "claude-code" };
}
