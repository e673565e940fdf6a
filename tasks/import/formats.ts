// Apart from the importers, so that `--help` loads none of them.
import type { Importer, ImportOptions } from "./types.ts";

interface Format {
  source: string;
  /** The options that only some formats take. */
  options: (keyof ImportOptions)[];
  load(): Promise<Importer>;
}

export const FORMATS: Record<string, Format> = {
  "terminal-bench-1": {
    source: "a checkout, its tasks/ folder or one task",
    options: [],
    load: async () => (await import("./terminal-bench.ts")).readTerminalBench,
  },
  "swe-bench": {
    source: "the data set's rows",
    options: ["allowInternet"],
    load: async () => (await import("./swe-bench.ts")).readSweBench,
  },
  "aider-polyglot": {
    source: "a checkout, one language's folder or one exercise",
    options: ["allowInternet"],
    load: async () => (await import("./aider-polyglot.ts")).readPolyglot,
  },
  humaneval: {
    source: "the data set's rows",
    options: ["allowInternet"],
    load: async () => (await import("./humaneval.ts")).readHumanEval,
  },
  wildclawbench: {
    source: "a checkout, with workspace/ downloaded into it",
    options: [],
    load: async () => (await import("./wildclawbench.ts")).readWildClawBench,
  },
  automationbench: {
    source: "the rows of its domains",
    options: ["package"],
    load: async () => (await import("./automationbench.ts")).readAutomationBench,
  },
  qa: {
    source: "rows with a question and an answer, such as HLE's",
    options: ["allowInternet", "grade", "column", "images"],
    load: async () => (await import("./qa.ts")).readQuestions,
  },
};
