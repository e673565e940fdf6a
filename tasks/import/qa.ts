import * as z from "zod";
import { plainHeading } from "../../support/csv.ts";
import { InputError } from "../../support/errors.ts";
import { checked, keyword } from "../../support/schema.ts";
import { suggest } from "../../support/suggest.ts";
import { JUDGE_FILE, type JudgeUse } from "../judged.ts";
import { asset, filledText, networkMode, script, shortHash } from "./parts.ts";
import { type Row, readRows } from "./rows.ts";
import type { Draft, Entry, ImportOptions } from "./types.ts";

/** The headings that each column goes by. The first that a file has is taken. */
const HEADINGS = {
  question: ["question", "problem", "prompt", "input", "query"],
  answer: ["answer", "answers", "target", "reference", "final_answer", "expected"],
  id: ["id", "task_id", "question_id"],
  image: ["image"],
  context: ["context", "passage"],
  choices: ["choices", "options", "choice_a", "option_a", "c"],
  answer_type: ["answer_type"],
  category: ["category", "subject"],
  difficulty: ["difficulty"],
};
type Column = keyof typeof HEADINGS;

const ANSWER_FILE = "/app/answer.txt";
const MAX_ANSWER_BYTES = 20_000;
const MAX_EXACT_LENGTH = 200;

const HAND_TO_JUDGE = script(
  "# harnessgrid's judge grades this copy. A missing or overlong answer leaves it empty, which fails.",
  `answer=${ANSWER_FILE}`,
  `if [[ -f $answer && ! -L $answer ]] && (($(wc -c <$answer) <= ${MAX_ANSWER_BYTES})); then cat $answer; fi >/logs/verifier/answer.txt`,
);

// JSON loses the last digits of a long number.
const number = z
  .number()
  .refine((it) => Math.abs(it) <= Number.MAX_SAFE_INTEGER, "is too large a number: put it in quotes");
const scalar = z.union([z.string(), number], { error: "must be text" }).transform((it) => String(it).trim());
const answer = z.union([number, z.boolean().transform(String), filledText], { error: "must be text or a number" });

const questionSchema = z.object({
  question: filledText,
  answer: z.preprocess((it) => (Array.isArray(it) ? it : [it ?? ""]), z.array(answer).min(1, "must not be empty")),
  id: scalar.nullish(),
  image: z.unknown().optional(),
  context: z.string().nullish(),
  choices: z.unknown().optional(),
  answer_type: scalar.nullish(),
  category: scalar.nullish(),
  difficulty: scalar.nullish(),
});
type Question = z.output<typeof questionSchema>;

const flagsSchema = z.object({ grade: keyword(["exact", "judge"]).optional(), images: keyword(["file"]).optional() });

export async function readQuestions(source: string, options: ImportOptions): Promise<Entry[]> {
  const flags = checked(flagsSchema, options, ([flag]) => `--${String(flag)}`);
  const chosen = options.column ?? {};
  const rows = await readRows(source, [...Object.values(HEADINGS).flat(), ...Object.values(chosen)]);
  if (rows.length === 0) return [];
  const columns = findColumns(rows, chosen, source);
  const questions = rows.map(({ place, value }) => {
    const cells = columns.map(([name, heading]) => [name, value[heading]]);
    return { place, value: checked(questionSchema, Object.fromEntries(cells), () => place) };
  });
  // HLE's own runner judges every answer, those of multiple choice too.
  const isHle = questions.every(({ value }) => ["exactMatch", "multipleChoice"].includes(value.answer_type ?? ""));
  const isJudged = flags.grade ? flags.grade === "judge" : isHle;

  return questions.map(({ place, value }): Entry => {
    // A row's number would come to name another question once rows are added or sorted.
    const id =
      value.id || `q-${shortHash(JSON.stringify([value.question.trim(), value.context || null, value.image || null]))}`;
    if (value.choices && String(value.choices) !== "") {
      return { id, reason: "its choices are in columns of their own; put them in the question's text" };
    }
    const mismatch = isJudged || flags.grade ? undefined : exactMismatch(value.answer);
    if (mismatch) return { id, reason: mismatch };
    const image = value.image ? readImage(value.image) : undefined;
    if (value.image && !image) return { id, reason: "its image is not a PNG, JPEG, GIF or WebP data URL" };
    if (image && !flags.images) {
      return { id, reason: "it has an image; --images file gives that as a file, which only some harnesses can view" };
    }
    return { id, place, ...taskOf(value, image, isJudged, options) };
  });
}

/** The oracle copies the reference and so passes, which leaves `tasks check` blind to these. */
function exactMismatch(references: Question["answer"]): string | undefined {
  if (references.every((it) => String(it).trim().includes("\n") || String(it).length > MAX_EXACT_LENGTH)) {
    return "its answer is too long for anyone to match exactly; pass --grade judge, or --grade exact to insist";
  }
  const isNumbers = references.every((it) => typeof it === "number") && new Set(references).size > 1;
  return isNumbers
    ? "its answer is a list of numbers; write it as one text, or pass --grade exact to let any one of them pass"
    : undefined;
}

function findColumns(rows: Row[], chosen: Record<string, string>, source: string): [Column, string][] {
  const names = Object.keys(HEADINGS) as Column[];
  const unknown = Object.keys(chosen).find((name) => !names.includes(name as Column));
  if (unknown) throw new InputError(`--column: unknown column "${unknown}". ${suggest(unknown, names)}`);
  const present = [...new Set(rows.flatMap(({ value }) => Object.keys(value)))];
  return names.flatMap((name): [Column, string][] => {
    const given = chosen[name];
    const wanted = given ? [given] : HEADINGS[name];
    const [heading] = wanted.flatMap((it) => present.filter((other) => plainHeading(other) === plainHeading(it)));
    if (heading !== undefined) return [[name, heading]];
    if (!given && name !== "question" && name !== "answer") return [];
    const has = present.slice(0, 20).join(", ");
    throw new InputError(
      `${source}: it has no column "${given ?? name}". It has ${has}. Name one with --column ${name}=HEADING.`,
    );
  });
}

interface Image {
  name: string;
  bytes: Buffer;
}

function readImage(cell: unknown): Image | undefined {
  const [head, type] = (typeof cell === "string" && /^data:image\/(png|jpe?g|gif|webp);base64,/i.exec(cell)) || [];
  if (!head || !type) return undefined;
  return { name: `image.${type.toLowerCase()}`, bytes: Buffer.from(String(cell).slice(head.length), "base64") };
}

function taskOf(
  { question, context, answer: references, category, difficulty }: Question,
  image: Image | undefined,
  isJudged: boolean,
  options: ImportOptions,
): Omit<Draft, "id" | "place"> {
  const how = isJudged
    ? `Write your final answer to ${ANSWER_FILE}, in at most ${MAX_ANSWER_BYTES} bytes.`
    : `Write your final answer, and nothing else, to ${ANSWER_FILE}. It is compared as text, ignoring the case of letters and extra spaces.`;
  const lead = `Answer the question below. ${how} Only that file is graded.`;
  const asked = [context?.trim(), question.trim()].filter(Boolean).join("\n\n");
  const judgeUse: JudgeUse = { kind: "answer", question: asked, references: references.map(String) };
  const grading: Draft["files"] = isJudged
    ? { [JUDGE_FILE]: JSON.stringify(judgeUse), "tests/test.sh": HAND_TO_JUDGE }
    : {
        "tests/references.json": JSON.stringify(references),
        "tests/grade.py": asset("qa-exact.py"),
        "tests/test.sh": script("exec python3 -I /tests/grade.py"),
      };
  return {
    instruction: `${lead}${image ? ` The question's image is /app/${image.name}.` : ""}\n\n${asked}`,
    config: {
      artifacts: [ANSWER_FILE],
      metadata: { category: category || undefined, difficulty: difficulty || undefined },
      agent: { timeout_sec: 1800 },
      verifier: { timeout_sec: 60, environment_mode: "separate" },
      environment: { network_mode: networkMode(options) },
    },
    files: {
      "environment/Dockerfile": `FROM python:3.11-slim-bookworm\nWORKDIR /app\n${image ? `COPY ${image.name} ./\n` : ""}`,
      ...(image && { [`environment/${image.name}`]: image.bytes }),
      ...grading,
      "solution/solve.sh": script(`cp /solution/answer.txt ${ANSWER_FILE}`),
      "solution/answer.txt": `${references[0]}\n`,
    },
  };
}
