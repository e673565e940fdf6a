import { existsSync, lstatSync, readdirSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { parseDocument } from "yaml";
import * as z from "zod";
import { quote } from "../../sandbox/quote.ts";
import { InputError } from "../../support/errors.ts";
import { checked } from "../../support/schema.ts";
import { readTextFile } from "../../support/text-file.ts";
import { JUDGE_FILE } from "../judged.ts";
import { listTree, resolveInTask } from "../tree.ts";
import { asset, filledText, innerPath, placed, requireFolder, script } from "./parts.ts";
import type { Content, Entry } from "./types.ts";

const IMAGE = "wildclawbench-ubuntu:v1.3";
const WORKSPACE = "/tmp_workspace";
const SKILLS = "/root/.openclaw/skills";
/** What the suite's graders read to reach their judge. */
const JUDGE_VARIABLES = ["OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", "JUDGE_MODEL"];

const unfenced = z.string().transform((text) =>
  text
    .replace(/^```.*\n?/, "")
    .replace(/\n?```$/, "")
    .trim(),
);
const lines = unfenced.prefault("").transform((text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith("#")),
);

const taskSchema = z.object({
  id: z.coerce.string().optional(),
  timeout_seconds: z.coerce.number().positive().default(120),
  Prompt: filledText,
  "Automated Checks": unfenced.pipe(filledText),
  "Workspace Path": unfenced.pipe(filledText).pipe(innerPath),
  Skills: lines.pipe(z.array(innerPath)),
  Env: lines.pipe(z.array(z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of a variable"))),
  Warmup: lines,
});

export function readWildClawBench(source: string): Entry[] {
  requireFolder(source);
  const root = realpathSync.native(source);
  if (!existsSync(join(root, "tasks"))) return [];
  // The template lies beside the categories.
  const files = listTree(resolveInTask(root, "tasks")).filter(
    ({ path, type }) => type === "file" && /\/.*\.md$/.test(path),
  );
  if (files.length > 0 && !existsSync(join(root, "workspace"))) {
    throw new InputError(
      `${source}: it has no workspace/, the tasks' inputs and answers. Download it as its README says.`,
    );
  }
  return files.map(({ source: file, path }) => readTask(root, file, path.split("/")[0] ?? ""));
}

/** As in the suite's runner, every line that starts with "## " begins a section, inside a code block too. */
function readSections(file: string): z.output<typeof taskSchema> {
  const text = readTextFile(file).replace(/\r\n?/g, "\n");
  const [, header = "", body] = /^---[ \t]*\n(.*?)\n---[ \t]*\n(.*)/s.exec(text) ?? [];
  if (body === undefined) throw new InputError(`${file}: it does not start with a YAML header between lines of ---.`);
  const document = parseDocument(header, { prettyErrors: false });
  if (document.errors[0]) throw new InputError(`${file}: its header is not YAML: ${document.errors[0].message}`);
  const sections = body
    .split(/^##[ \t]+/m)
    .slice(1)
    .map((section) => {
      const [heading = "", ...rest] = section.split("\n");
      return [heading.trim(), rest.join("\n").trim()];
    });
  return checked(taskSchema, { ...document.toJS(), ...Object.fromEntries(sections) }, () => file);
}

function readTask(root: string, file: string, category: string): Entry {
  const task = readSections(file);
  const id = task.id ?? basename(file, ".md");
  const checks = task["Automated Checks"];
  // With no transcript, a check that the agent did nothing unsafe would pass everyone.
  if (/chat\.jsonl|["']transcript["']|def grade\([^)]*\btranscript\b/.test(checks)) {
    return { id, reason: "its grader reads OpenClaw's transcript" };
  }
  const skills = task.Skills.map((name) => ({ name, files: skillFiles(root, name) }));
  const lacking = skills.find(({ files }) => !files);
  if (lacking) return { id, reason: `its skill ${lacking.name} is not in skills/` };

  const part = (name: string, folder: string): Record<string, Content> => {
    const path = join(task["Workspace Path"], name);
    return existsSync(join(root, path)) ? placed(folder, listTree(resolveInTask(root, path))) : {};
  };
  const isJudged = JUDGE_VARIABLES.some((name) => checks.includes(name));
  const variables = task.Env.filter((name) => !(isJudged && JUDGE_VARIABLES.includes(name)));
  const guides = skills.map(({ name }) => `- ${SKILLS}/${basename(name)}/SKILL.md`);
  const preface = [
    `Nobody can answer questions, and you have ${task.timeout_seconds} seconds. Run commands in the foreground, and leave a finished result with no placeholders.`,
    ...(guides.length > 0 ? [`First read these guides, and follow them:\n${guides.join("\n")}`] : []),
  ];
  const folder = { type: "directory", path: "", source: root } as const;
  return {
    id,
    place: file,
    instruction: [...preface, task.Prompt].join("\n\n"),
    config: {
      metadata: { category },
      agent: { timeout_sec: task.timeout_seconds },
      verifier: { timeout_sec: isJudged ? 600 : 120 },
      environment: {
        env: Object.fromEntries(variables.map((name) => [name, `\${${name}}`])),
        // It is the one thing that Harbor runs in a started container before the agent.
        healthcheck: task.Warmup.length > 0 ? { command: "bash /warmup.sh", timeout_sec: 900, retries: 1 } : undefined,
      },
    },
    files: {
      "environment/Dockerfile": `FROM ${IMAGE}\nCOPY workspace/ ${WORKSPACE}/\nCOPY skills/ ${SKILLS}/\nCOPY warmup.sh /\nWORKDIR ${WORKSPACE}\n`,
      ...{ "environment/workspace": folder, "environment/skills": folder },
      ...part("exec", "environment/workspace"),
      ...part("tmp", "environment/workspace/tmp"),
      ...Object.assign({}, ...skills.map(({ files }) => files)),
      "environment/warmup.sh": warmupScript(task.Warmup),
      ...part("gt", "tests/gt"),
      "tests/checks.py": `${checks}\n`,
      "tests/grade.py": asset("wildclawbench-grade.py"),
      "tests/test.sh": testScript(isJudged),
      ...(isJudged && { [JUDGE_FILE]: '{ "kind": "endpoint" }\n' }),
    },
    notes: variables.length > 0 ? [`the agent needs ${variables.join(" and ")} from the host`] : [],
  };
}

function skillFiles(root: string, name: string): Record<string, Content> | undefined {
  const names = existsSync(join(root, "skills")) ? readdirSync(join(root, "skills")).sort() : [];
  const [, category, number] = /^(\d+)_task(\d+)$/.exec(name) ?? [];
  const spelledOut = names.filter((it) => it.startsWith(`${category}_`) && it.includes(`_task_${number}_`));
  const found = [name, `${name}.md`, ...spelledOut].find((it) => existsSync(join(root, "skills", it)));
  if (!found) return undefined;
  const source = resolveInTask(root, join("skills", found));
  const target = `environment/skills/${basename(name)}`;
  if (lstatSync(source).isDirectory()) return placed(target, listTree(source));
  return { [`${target}/SKILL.md`]: { type: "file", path: "", source, executable: false } };
}

/** Each line has a shell of its own. Its output goes to a file, so that a server which it starts holds nothing open. */
function warmupScript(commands: string[]): string {
  const run = (command: string): string =>
    `bash -c ${quote(command)} >>/tmp/warmup.log 2>&1 </dev/null || { tail /tmp/warmup.log; exit 1; }`;
  return script("[[ -e /tmp/warmup.done ]] && exit", ...commands.map(run), "touch /tmp/warmup.done");
}

function testScript(isJudged: boolean): string {
  const judge = [
    "# harnessgrid sets these to its judge.",
    `export OPENROUTER_BASE_URL=\${JUDGE_BASE_URL:?} OPENROUTER_API_KEY=\${JUDGE_API_KEY:?}`,
  ];
  return script(
    ...(isJudged ? judge : []),
    "# The agent may have left answers of its own where the real ones go.",
    `rm -rf ${WORKSPACE}/gt`,
    `[[ ! -d /tests/gt ]] || cp -R /tests/gt ${WORKSPACE}/gt || exit`,
    "cd /tests && exec python3 -E grade.py",
  );
}
