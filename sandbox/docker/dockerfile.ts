// What a Dockerfile asks of the builder, so that an engine which lacks it is named before anything is built.
import { DockerfileParser, type Instruction, type ModifiableInstruction } from "dockerfile-ast";

/** The first version of Docker whose own builder has each feature. All of them need BuildKit. */
const FLAGS: Record<string, number> = { mount: 20, chmod: 20, network: 23, link: 23, "keep-git-dir": 24, checksum: 24 };
const HEREDOCS = 23;
/** Its builder has all of the stable syntax but a few late flags. */
const WHOLE_SYNTAX = 26;
const PLATFORM_ARGUMENT = /\b(TARGET|BUILD)(PLATFORM|OS|ARCH|VARIANT)\b(?!=)/;
const STEPS = ["RUN", "COPY", "ADD"];
const CLASSIC_FLAGS = ["from", "chown"];

/** Docker's own stable syntax, which a new enough engine has built in. */
const STABLE_SYNTAX = /^#\s*syntax\s*=\s*(docker\.io\/)?docker\/dockerfile(:(1[.\d]*|latest))?(@sha256:\w+)?[ \t]*$/im;

export interface Needs {
  /** The newest feature that is used, with its line. */
  feature: string;
  /** The oldest major version of Docker that has it. */
  engine: number;
}

/** Undefined if the classic builder will do. */
export function buildKitNeeds(text: string): Needs | undefined {
  const lines = new Set(text.split("\n").map((line) => line.trim()));
  const needs = DockerfileParser.parse(text)
    .getInstructions()
    .flatMap((instruction): Needs[] => {
      const keyword = instruction.getKeyword();
      const at = (what: string): string => `${what} (line ${instruction.getRange().start.line + 1})`;
      if (keyword === "ARG" || keyword === "FROM") {
        const [name] = PLATFORM_ARGUMENT.exec(instruction.getArgumentsContent() ?? "") ?? [];
        return name ? [{ feature: at(name), engine: 20 }] : [];
      }
      if (!STEPS.includes(keyword)) return [];
      const [, delimiter] = /\s\d*<<-?\s*["']?([a-z_]\w*)/i.exec(instruction.getTextContent()) ?? [];
      const hasHeredoc = delimiter !== undefined && lines.has(delimiter);
      return [
        ...flagsOf(instruction).map((flag) => ({ feature: at(`${keyword} --${flag}`), engine: FLAGS[flag] ?? 20 })),
        ...(hasHeredoc ? [{ feature: at("a here-document"), engine: HEREDOCS }] : []),
      ];
    });
  const syntax = syntaxOf(text);
  if (syntax && !STABLE_SYNTAX.test(text)) return { feature: `the syntax ${syntax}`, engine: 20 };
  return needs.sort((a, b) => b.engine - a.engine)[0];
}

/** The image that a `# syntax=` line names to build the file. */
export function syntaxOf(text: string): string | undefined {
  return DockerfileParser.parse(text)
    .getDirectives()
    .find((directive) => directive.getName().toLowerCase() === "syntax")
    ?.getValue();
}

/** Spares a build the registry, where the engine's own builder knows all that a `# syntax=` line would fetch. */
export function withoutNeedlessSyntax(text: string, engine: number): string {
  const flags = DockerfileParser.parse(text).getInstructions().flatMap(flagsOf);
  return engine >= WHOLE_SYNTAX && flags.every((flag) => flag in FLAGS) ? text.replace(STABLE_SYNTAX, "#") : text;
}

/** Those that the classic builder lacks. */
function flagsOf(instruction: Instruction): string[] {
  if (!STEPS.includes(instruction.getKeyword())) return [];
  const flags = (instruction as ModifiableInstruction).getFlags().map((flag) => flag.getName());
  return flags.filter((flag) => !CLASSIC_FLAGS.includes(flag));
}
