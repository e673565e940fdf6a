import type { ConfigOf } from "../../../profiles/plugins/index.ts";
import type { STANDARD_PLUGINS } from "../../../profiles/plugins/standard.ts";
import type { Plugin } from "../types.ts";
import { compaction } from "./compaction.ts";
import { files } from "./files.ts";
import { guidance } from "./guidance.ts";
import { instructionFiles } from "./instruction-files.ts";
import { persistentBash } from "./persistent-bash.ts";
import { plan, todo } from "./planning.ts";
import { repeatReminder } from "./repeat-reminder.ts";
import { search } from "./search.ts";
import { shell } from "./shell.ts";
import { skills } from "./skills.ts";
import { spill } from "./spill.ts";
import { strReplaceEditor } from "./str-replace-editor.ts";
import { web } from "./web.ts";

export const STANDARD: { [Id in keyof typeof STANDARD_PLUGINS]: Plugin<ConfigOf<Id>> } = {
  "persistent-bash": persistentBash,
  "str-replace-editor": strReplaceEditor,
  guidance,
  files,
  search,
  shell,
  web,
  "instruction-files": instructionFiles,
  skills,
  plan,
  todo,
  spill,
  "repeat-reminder": repeatReminder,
  compaction,
};
