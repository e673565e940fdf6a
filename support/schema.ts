import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { InputError } from "./errors.ts";
import { suggest } from "./suggest.ts";

// Most schemas check one file, which is quicker than compiling them.
z.config({ jitless: true });

type Path = readonly PropertyKey[];
type Issue = z.core.$ZodIssue;

/** Names where a value stands in its source, such as `grid.yaml:4:3`. */
export type Locate = (path: Path) => string;

/** An object whose unknown keys are errors that suggest the nearest known key. */
export function closedObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys
            .slice(0, 20)
            .map((key) => `unknown key "${key}". ${suggest(key, Object.keys(shape))}`)
            .join(" ")
        : undefined,
  });
}

/** One of a few words, in any letter case. */
export function keyword<const Word extends string>(words: readonly Word[]): z.ZodType<Word, string> {
  const known = z.enum(words, { error: ({ input }) => `unknown value "${input}". ${suggest(`${input}`, words)}` });
  return z.string().trim().toLowerCase().pipe(known);
}

/** People write a list of one without the brackets. */
export function oneOrMore<Item extends z.ZodType>(
  item: Item,
  { max = 1_000, mayBeEmpty = true } = {},
): z.ZodType<z.output<Item>[], unknown> {
  const list = z.array(item).max(max);
  return z.preprocess(
    (value) => (Array.isArray(value) ? value : value === null ? [] : [value]),
    mayBeEmpty ? list : list.min(1, "must not be empty"),
  );
}

/** Wraps a reader so that its InputError is reported at the place of the value. */
export function reporting<In, Out>(read: (value: In) => Out): (value: In, context: z.RefinementCtx) => Out {
  return (value, context) => {
    try {
      return read(value);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      context.issues.push({ code: "custom", input: value, message: error.message });
      return z.NEVER;
    }
  };
}

/** Text read by a function that throws an `InputError`, which is then reported with its place. */
export function parsedBy<Value>(parse: (text: string) => Value): z.ZodType<Value, unknown> {
  const text = z.union([z.string(), z.number()], { error: "must be text" });
  return text.transform(reporting((input) => parse(String(input))));
}

/** Checks a value that a user wrote, and reports every fault in it with its place. */
export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown, locate: Locate): z.output<Schema> {
  const result = schema.safeParse(value, {
    error: (issue) => (issue.input === undefined ? "is required" : undefined),
  });
  if (result.success) return result.data;
  const lines = result.error.issues.flatMap(innermost).map((issue) => {
    const place = issue.code === "unrecognized_keys" ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
    return [locate(place), toDotPath(issue.path), issue.message].filter(Boolean).join(": ");
  });
  throw new InputError(lines.slice(0, 20).join("\n"));
}

/** A union reports every branch. The branch whose type the value has is the one that the user meant. */
function innermost(issue: Issue): Issue[] {
  if (issue.code !== "invalid_union") return [issue];
  const meant = issue.errors.find((branch) => !branch.some((it) => it.code === "invalid_type" && it.path.length === 0));
  return meant?.flatMap((it) => innermost({ ...it, path: [...issue.path, ...it.path] })) ?? [issue];
}
