import {
  type Document,
  isMap,
  isNode,
  isScalar,
  Lexer,
  LineCounter,
  Parser,
  parseDocument,
  type ScalarTag,
  visit,
} from "yaml";
import type { z } from "zod";
import { InputError, messageOf } from "./errors.ts";
import { checked, type Locate } from "./schema.ts";
import { readTextFile } from "./text-file.ts";

const MAX_MEBIBYTES = 1;
const MAX_DEPTH = 100;
/** Counted with all that each one brings in. */
const MAX_ALIASES = 10_000;

/** Reads and checks a YAML or JSON file. `locate` gives `file:line:column` for faults that the caller finds later. */
export function readYamlFile<Schema extends z.ZodType>(
  file: string,
  schema: Schema,
  customTags: ScalarTag[] = [],
): { value: z.output<Schema>; locate: Locate } {
  const lineCounter = new LineCounter();
  // YAML counts a lone carriage return as a line break, and the parser does not.
  const text = readTextFile(file, MAX_MEBIBYTES).replace(/\r(?!\n)/g, "\n");
  refuseDeepNesting(text, file);
  // The library's own check for repeated keys takes time by the square of their number.
  const document = parseDocument(text, {
    lineCounter,
    prettyErrors: false,
    logLevel: "error",
    merge: true,
    uniqueKeys: false,
    customTags,
  });
  const at = (offset: number): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${file}:${line}:${col}`;
  };
  const [fault] = document.errors;
  if (fault) throw new InputError(`${at(fault.pos[0])}: ${fault.message}`);
  refuseRepeatsAndCycles(document, at);

  const locate: Locate = (path) => {
    if (path.length === 0) return file;
    const parent = document.getIn(path.slice(0, -1), true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
      : document.getIn(path, true);
    return isNode(node) && node.range ? at(node.range[0]) : locate(path.slice(0, -1));
  };

  let content: unknown;
  try {
    content = document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (error) {
    throw new InputError(
      `${file}: ${messageOf(error).replace(/^Excessive alias.*/, `its aliases expand more than ${MAX_ALIASES} times.`)}`,
    );
  }
  return { value: checked(schema, content ?? {}, locate), locate };
}

function refuseDeepNesting(text: string, file: string): void {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length <= MAX_DEPTH) continue;
    const line = text.slice(0, parser.offset).split("\n").length;
    throw new InputError(`${file}:${line}: it is nested more than ${MAX_DEPTH} deep.`);
  }
}

function refuseRepeatsAndCycles(document: Document, at: (offset: number) => string): void {
  let aliases = 0;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<string>();
      for (const { key } of items) {
        if (!isScalar(key) || key.source === "<<") continue;
        if (seen.has(String(key.value)))
          throw new InputError(`${at(key.range?.[0] ?? 0)}: the key "${key.value}" is there twice.`);
        seen.add(String(key.value));
      }
    },
    Alias(_, { source, range }, parents) {
      const place = (): string => at(range?.[0] ?? 0);
      if (++aliases > MAX_ALIASES) throw new InputError(`${place()}: there are more than ${MAX_ALIASES} aliases.`);
      if (parents.some((it) => isNode(it) && "anchor" in it && it.anchor === source))
        throw new InputError(`${place()}: *${source} is inside itself.`);
    },
  });
}
