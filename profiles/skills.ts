import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { InputError } from "../support/errors.ts";
import { readTextFile } from "../support/text-file.ts";
import { readFolder, requireFolder } from "./folder.ts";
import { parseSkillFile } from "./skill-file.ts";
import type { Skill } from "./types.ts";

/** The skill in a folder, or else the skills in its folders. */
export function loadSkills(path: string): Skill[] {
  const dir = basename(path) === "SKILL.md" ? dirname(path) : path;
  requireFolder(dir);
  const isSkill = (folder: string): boolean => existsSync(join(folder, "SKILL.md"));
  const inside = (): string[] => readdirSync(dir).map((name) => join(dir, name));
  const folders = isSkill(dir) ? [dir] : inside().filter(isSkill).sort();
  if (folders.length === 0) throw new InputError(`${dir} holds no SKILL.md, and nor do its folders.`);
  return folders.map(loadSkill);
}

function loadSkill(dir: string): Skill {
  const file = join(dir, "SKILL.md");
  // Some harnesses pass over a SKILL.md that has a BOM or CRLF.
  const text = readTextFile(file).replace(/\r\n?/g, "\n");
  const base64 = Buffer.from(text).toString("base64");
  const name = nameIn(text, file);
  return { name, files: readFolder(dir).map((it) => (it.path === "SKILL.md" ? { ...it, base64 } : it)) };
}

/** Harnesses drop a skill whose header breaks these rules without a word, and the profile would be untrue. */
function nameIn(text: string, file: string): string {
  const { header } = parseSkillFile(text);
  if (header.errors[0]) throw new InputError(`${file}: its header is not YAML: ${header.errors[0].message}`);
  const [name, description] = [header.get("name"), header.get("description")];
  if (typeof name !== "string" || typeof description !== "string" || !description.trim()) {
    throw new InputError(
      `${file}: must start with a \`name\` and a \`description\`, between two lines of --- and within 16 KiB.`,
    );
  }
  if (name.length > 64 || !/^[a-z0-9]+(-[a-z0-9]+)*$/.test(name)) {
    throw new InputError(`${file}: "${name}" cannot name a skill. Use up to 64 small letters, digits and hyphens.`);
  }
  return name;
}
