import { posix } from "node:path";
import * as z from "zod";
import { entriesAt } from "../../../profiles/folder.ts";
import { parseSkillFile } from "../../../profiles/skill-file.ts";
import { quote } from "../../../sandbox/quote.ts";
import { STATE } from "../../places.ts";
import { cut, defineTool, ToolError } from "../tool.ts";
import type { Agent, Hooks } from "../types.ts";
import { printedFiles, printFile, runScript } from "../workspace.ts";

const PROFILE_SKILLS = `${STATE}/skills`;
const IN_PROJECT = [".agents/skills", ".claude/skills", ".dsh/skills"];
const MAX_SKILL_BYTES = 256 * 1024;
const MAX_DESCRIPTION_CHARACTERS = 500;

interface Found {
  name: string;
  description: string;
  folder: string;
  body: string;
}

export async function skills(agent: Agent): Promise<Hooks> {
  const { sandbox, task, profile } = agent;
  const own = (profile.skills ?? []).flatMap(({ name, files }) => entriesAt(posix.join(PROFILE_SKILLS, name), files));
  if (own.length > 0 && agent.depth === 0) await sandbox.upload(own);

  // A later skill replaces an earlier of the same name.
  const roots = [PROFILE_SKILLS, task.skillsDir ?? [], IN_PROJECT]
    .flat()
    .map((it) => posix.resolve(sandbox.workdir, it));
  const script = `for root in ${quote(...roots)}; do for file in "$root"/*/SKILL.md; do show "$file"; done; done`;
  const found = printedFiles(await runScript(agent, `${printFile(MAX_SKILL_BYTES)}; ${script}`)).map(readSkill);
  const byName = new Map(found.map((skill) => [skill.name, skill]));
  if (byName.size === 0) return {};

  const list = [...byName.values()].map(({ name, description }) => `- ${name}: ${description}`);
  const load = defineTool("skill", "Loads a skill's instructions.", z.object({ name: z.string() }), ({ name }) => {
    const skill = byName.get(name);
    if (!skill) throw new ToolError(`there is no skill "${name}". There are: ${[...byName.keys()].join(", ")}.`);
    return `Its files are in ${skill.folder}.\n\n${skill.body}`;
  });
  return {
    tools: [load],
    context: `Before work that one of these skills covers, load it with \`skill\`:\n${list.join("\n")}`,
  };
}

/** A skill whose front matter is broken is still a skill, known by its folder. */
function readSkill({ path, text }: { path: string; text: string }): Found {
  const { header, body } = parseSkillFile(text);
  const field = (key: string): string | undefined => {
    const value = header.get(key);
    return typeof value === "string" ? value.replace(/\s+/g, " ").trim() : undefined;
  };
  const folder = posix.dirname(path);
  const description = cut(field("description") ?? "", 0, MAX_DESCRIPTION_CHARACTERS);
  return { name: field("name") || posix.basename(folder), description, folder, body };
}
