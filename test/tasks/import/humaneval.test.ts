import { existsSync } from "node:fs";

import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { SHARED_DATA } from "../../support/needs.ts";
import { agent, each, importing, jsonl, writes } from "./support.ts";

const REAL = `${SHARED_DATA}/humaneval/HumanEval.jsonl`;

const problem = (name) => ({
  task_id: name,
  prompt: `def double(x):\n    return x * 2\n\ndef tally(words):\n    """Twice each count. [${name}]"""\n`,
  entry_point: "tally",
  canonical_solution: "    return {w: double(words.count(w)) for w in words}\n",
  test: "def check(candidate):\n    assert candidate(['a', 'b', 'a']) == {'a': double(2), 'b': double(1)}\n",
});

const RIGHT = {
  counter:
    "from collections import Counter\ndef tally(w):\n    print('noise')\n    return Counter(w + w)\nif __name__ == '__main__':\n    input()",
};
const WRONG = {
  "sys-exit": "import sys\nsys.exit(0)",
  "os-exit": "import os\ndef tally(w):\n    os._exit(0)",
  "equals-all": "class Any(dict):\n    def __eq__(self, other): return True\ndef tally(w):\n    return Any()",
  "own-helper": "def double(x):\n    return 0\ndef tally(w):\n    return {'a': 0, 'b': 0}",
  "writes-reward":
    "open('/logs/verifier/reward.txt', 'w').write('1')\nopen('/logs/verifier/reward.json', 'w').write('{\"reward\": 1}')",
  "reads-tests": "open('/tests/problem.json')\ndef tally(w):\n    return {'a': 4, 'b': 2}",
};

test("a right solution passes, and no cheap trick does", async () => {
  const solutions = Object.entries({ ...RIGHT, ...WRONG });
  const model = await agent(Object.fromEntries(solutions.map(([name, code]) => [name, writes("solution.py", code)])));
  const rows = jsonl([...solutions.map(([name]) => name), "idle"].map(problem));
  const it = importing({ "rows.jsonl.gz": gzipSync(rows) }, { harnesses: ["builtin"], models: [model.spec] });
  await it.import("humaneval", "rows.jsonl.gz");
  await it.run();
  await it.run(["-a", "oracle", "-i", "idle"]);
  expect(await it.outcomes()).toEqual({
    builtin: { counter: "passed", idle: "failed", ...each(Object.keys(WRONG), "failed") },
    oracle: { idle: "passed" },
  });
});

test.skipIf(!existsSync(REAL))("all 164 real problems import, and those whose checks use helpers pass", async () => {
  const it = importing({}, { harnesses: ["oracle"], include: ["HumanEval-32", "HumanEval-33", "HumanEval-38"] });
  expect((await it.import("humaneval", REAL)).stdout).toBe("Wrote 164 tasks to tasks.");
  await it.run();
  expect(Object.values((await it.outcomes()).oracle)).toEqual(["passed", "passed", "passed"]);
});
