import * as z from "zod";
import { isImageName } from "../../sandbox/builds.ts";
import { quote } from "../../sandbox/quote.ts";
import { asset, filledText, jsonOr, networkMode, script } from "./parts.ts";
import { readCheckedRows } from "./rows.ts";
import { END_MARK, evalScript, isKnownRepo, parserOf, patchedFiles } from "./swe-bench-commands.ts";
import type { Entry, ImportOptions } from "./types.ts";

const testNames = jsonOr(z.array(z.string()));

const instance = z.object({
  instance_id: filledText,
  repo: filledText,
  base_commit: z.string().regex(/^[0-9a-f]{4,64}$/i, "must be a commit's hash"),
  version: z.coerce.string().default(""),
  problem_statement: filledText,
  patch: z.string().nullish(),
  test_patch: z.string(),
  FAIL_TO_PASS: testNames,
  PASS_TO_PASS: testNames,
  difficulty: z.string().nullish(),
  // SWE-bench 5 added these.
  image: z.string().nullish(),
  eval_script: z.string().nullish(),
  log_parser: z.string().nullish(),
  eval_type: z.string().nullish(),
});

const PATCH = "/logs/artifacts/model.patch";
const START = "refs/import/start";
const TEST_SECONDS = 1800;

/** An image may hold the repository's later commits, and with them the fix. Earlier tags stay: builds read the version from them. */
const PREPARE = [
  "git config --global --add safe.directory /testbed",
  "git for-each-ref --no-merged HEAD --format='delete %(refname)' | git update-ref --no-deref --stdin",
  "rm -f .git/ORIG_HEAD .git/FETCH_HEAD",
  "git reflog expire --expire=now --all",
  "git gc --quiet --prune=now",
  // The agent's diff is taken from here, whatever it commits, and whatever the image left uncommitted.
  "export GIT_INDEX_FILE=.git/start.index && git read-tree HEAD && git add -A",
  `git update-ref ${START} $(git write-tree) && rm .git/start.index`,
];
const COLLECT = `cd /testbed && export GIT_INDEX_FILE=$(mktemp -u) && git read-tree ${START} && git add -A && git diff --cached --binary --no-color --no-ext-diff --src-prefix=a/ --dst-prefix=b/ ${START} >${PATCH}`;

export async function readSweBench(source: string, options: ImportOptions): Promise<Entry[]> {
  return (await readCheckedRows(source, instance)).map(({ place, value: row }): Entry => {
    const { instance_id: id, repo, FAIL_TO_PASS, PASS_TO_PASS } = row;
    const parser = parserOf(repo, row.log_parser);
    if (!parser)
      return { id, reason: `its log needs ${row.log_parser}, and only those of Python repositories are read` };
    if (row.eval_type && row.eval_type !== "pass_and_fail") return { id, reason: `it is graded as ${row.eval_type}` };
    if (FAIL_TO_PASS.length === 0) return { id, reason: "it lists no test that fails before the fix" };
    const image = row.image || `swebench/sweb.eval.x86_64.${id.toLowerCase().replaceAll("__", "_1776_")}:latest`;
    if (!isImageName(image)) return { id, reason: "its image has a name that Docker would refuse" };

    // Such a file can make every test pass, so it counts only where the real fix changes it too.
    const fixed = patchedFiles(row.patch ?? "");
    const ignored = ["conftest.py", "sitecustomize.py"].filter((name) => !fixed.some((path) => path.endsWith(name)));
    return {
      id,
      place,
      instruction: `The repository in /testbed has the issue below. Change its code to resolve it. Its dependencies are in the conda environment "testbed". Hidden tests will grade your changes.\n\n${row.problem_statement}`,
      config: {
        metadata: { repo, category: repo, difficulty: row.difficulty },
        agent: { timeout_sec: 3000, network_mode: networkMode(options) },
        verifier: {
          timeout_sec: TEST_SECONDS + 300,
          environment_mode: "separate",
          collect: [{ command: COLLECT, timeout_sec: 300 }],
        },
        environment: { build_timeout_sec: 3600 },
      },
      files: {
        "environment/Dockerfile": `FROM ${image}\nWORKDIR /testbed\nRUN ${PREPARE.join(" \\\n && ")}\n`,
        "tests/test.sh": testScript(ignored),
        "tests/eval.sh": withExitCode(row.eval_script || evalScript(row)),
        "tests/test.patch": row.test_patch,
        "tests/expected.json": JSON.stringify({ parser, FAIL_TO_PASS, PASS_TO_PASS }),
        "tests/grade.py": asset("swe-bench-grade.py"),
        "tests/log_parsers.py": asset("swe-bench-parsers.py"),
        ...(row.patch && {
          "solution/solve.sh": script("git apply /solution/fix.patch || patch -p1 -i /solution/fix.patch"),
          "solution/fix.patch": row.patch,
        }),
      },
      notes:
        row.eval_script || isKnownRepo(repo)
          ? []
          : ["its repository is not one of SWE-bench's, so it is tested with plain pytest"],
    };
  });
}

/** The script ends with other commands, so the tests' own exit code has to be caught before the closing mark. */
function withExitCode(evaluation: string): string {
  const lines = evaluation.split("\n");
  const end = lines.findIndex((line) => line.includes(END_MARK));
  if (end >= 0) lines.splice(end, 0, "{ echo $? >/logs/verifier/exit-code; } 2>/dev/null");
  return lines.join("\n");
}

function testScript(ignored: string[]): string {
  return script(
    "cd /testbed || exit",
    `if [[ -s ${PATCH} ]] && ! git apply ${quote(...ignored.map((name) => `--exclude=*${name}`))} ${PATCH}; then`,
    "  echo 0 >/logs/verifier/reward.txt; exit",
    "fi",
    `timeout -k 10 ${TEST_SECONDS} bash /tests/eval.sh >/logs/verifier/eval.log 2>&1 </dev/null`,
    "python3 -E /tests/grade.py",
  );
}
