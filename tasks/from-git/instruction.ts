// A commit message is written by someone who knows the fix, so only part of it may reach the agent.

const TRAILER = /^([\w-]+-(by|id|on)|cc|see|refs?|link|fix(es)?|closes?|resolves?):\s|^\(cherry picked/i;
/** They lead to the fix upstream. */
const REFERENCE =
  /\(?((fix(es)?|closes?|resolves?|see):? +)?(https?:\/\/\S+|[\w./-]*#\d+|\bgh-\d+|\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,40}\b)\)?/gi;
/** Wording that goes from what is wrong to how it was put right. */
const METHOD = /[,;:]?\s+(by\s+\w+ing\b|(?:->|=>|→)).*$/i;
const SWAP =
  /\b(use|using|call|return)\b.*\b(instead of|rather than)\b|\breplac\w+\b.+\bwith\b|\b(chang|switch)\w*\b.*[`'"<>=+*].*\bto\b/i;
const TOKEN = /[a-z]{2,}(?:-[a-z]{2,})+|\w+|[^\w\s]/g;
const OPERATOR = /[=<>+*/%&|!([-]/;
const NAME = /[A-Za-z_]\w{2,}/g;
const DEFINITION =
  /\b(?:def|class|function\*?|func(?: \([^)]*\))?|fn|const|let|var|type|struct|enum|interface) +(\w{3,})|\b(\w{3,})(?= *(?:=[^=>]|: *\w.*[,;=]|\([^()]*\)[^(){};]*\{))/g;
const MAX_NAMES = 12;

/** The texts that tell what the agent knows already from what only the fix holds. */
export interface FixText {
  /** The changed code files, before the fix. */
  before: string;
  /** The lines that the fix adds to them. */
  added: string;
  /** The lines that it adds to the tests. */
  tests: string;
}

/** What a message says of the problem: its subject, and its body if asked for, without any part that gives the fix. */
export function describeProblem(message: string, text: FixText, withBody: boolean): string {
  const [subject = "", ...body] = message.replaceAll("\r", "").trim().split("\n");
  const known = phrasesOf(`${text.before}\n${text.tests}`);
  const secret = new Set([...phrasesOf(text.added)].filter((phrase) => !known.has(phrase)));
  const safe = (sentence: string): string => {
    const kept = sentence.replace(REFERENCE, "").replace(METHOD, "").replace(/\s+/g, " ").trim();
    const tells = SWAP.test(kept) || [...phrasesOf(kept)].some((phrase) => secret.has(phrase));
    return tells || !/\p{L}/u.test(kept) ? "" : kept;
  };
  const told = (paragraph: string): string =>
    paragraph
      .split(/(?<=[.!?])\s+/)
      .map(safe)
      .filter(Boolean)
      .join(" ");
  const paragraphs = body
    .filter((line) => withBody && !TRAILER.test(line))
    .join("\n")
    .replace(/```.*?(```|$)/gs, "")
    .replace(/^( {4}|\t|[+-](?! \p{L})|@@).*/gmu, "")
    .split(/\n\s*\n/);
  return [subject, ...paragraphs].map(told).filter(Boolean).join("\n\n");
}

/** The names that the fix defines and its tests call, which no agent could guess. */
export function newNames({ added, tests }: FixText, isInParent: (name: string) => boolean): string[] {
  const code = (text: string): string => text.replace(/(["'`]).*?\1|(#|\/\/).*/g, "");
  const used = new Set(code(tests).match(NAME));
  const shared = [
    ...new Set(Array.from(code(added).matchAll(DEFINITION), ([, named, set]) => named ?? set ?? "")),
  ].filter((name) => used.has(name));
  return shared.filter((name) => !isInParent(name)).slice(0, MAX_NAMES);
}

export function instructionOf(problem: string, names: string[], test: string | undefined, testFiles: string[]): string {
  const quoted = (words: string[]): string => words.map((word) => `\`${word}\``).join(", ");
  return [
    problem
      ? `Make this change to the project in /app:\n\n${problem.replace(/^(?=.)/gm, "> ")}`
      : `The project in /app has a fault in the behaviour that ${quoted(testFiles)} will test. Find it and fix it.`,
    ...(names.length > 0 ? [`The tests expect these new names: ${quoted(names)}.`] : []),
    `The project's tests will judge your work, with new ones that you cannot see.${test ? ` They run with \`${test}\`.` : ""}\n`,
  ].join("\n\n");
}

/** Every three tokens in a row that hold an operator: long enough to be code, and short enough to be quoted. */
function phrasesOf(text: string): Set<string> {
  const phrases = text.split("\n").flatMap((line) => {
    const tokens = line.match(TOKEN) ?? [];
    return tokens.slice(2).map((_, index) => tokens.slice(index, index + 3).join(" "));
  });
  return new Set(phrases.filter((phrase) => OPERATOR.test(phrase)));
}
