import { type Document, parseDocument } from "yaml";

/** The cap is for a file that an agent wrote. */
const HEADER = /^---\n(.{0,16384}?)\n---(?:\n|$)/s;

/** Splits a SKILL.md with LF line ends. Its header is empty unless two lines of `---` enclose at most 16 KiB. */
export function parseSkillFile(text: string): { header: Document; body: string } {
  const [whole = "", yaml = ""] = HEADER.exec(text) ?? [];
  return { header: parseDocument(yaml), body: text.slice(whole.length).trim() };
}
