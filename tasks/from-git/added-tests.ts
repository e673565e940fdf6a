// A test runner picks up whatever looks like a test. An agent's scratch test could fail it, and its conftest.py pass it.
import { posix } from "node:path";
import picomatch from "picomatch";
import { quote } from "../../sandbox/quote.ts";

export const TEST_PROGRAM = /\.(py|[cm]?[jt]sx?|rb|php|go|rs|(ba)?sh|bats|exs|t)$/;
const TEST_NAMES = ["*", "test_*", "test-*", "*_test", "*.test", "*_spec", "*.spec"];

/**
 * Shell lines that clear the tests from the project's top and from each folder that has some, before the commit's own
 * are copied in. No other folder is touched, since `--setup` may have filled it. `paths` are the commit's files.
 */
export function clearingOfTests(paths: string[], isTest: (path: string) => boolean): string[] {
  const patterns = new Map([[".", new Set<string>()]]);
  for (const path of paths.filter((it) => isTest(it) && TEST_PROGRAM.test(it))) {
    const folder = posix.dirname(path);
    const own = patterns.get(folder) ?? new Set<string>();
    for (const name of TEST_NAMES) own.add(name + posix.extname(path));
    patterns.set(folder, own.add("conftest.py"));
    for (const name of own) patterns.get(".")?.add(name);
  }
  for (const path of paths.filter((it) => !isTest(it))) {
    const own = patterns.get(posix.dirname(path));
    for (const pattern of own ?? []) if (picomatch(pattern)(posix.basename(path))) own?.delete(pattern);
  }
  return [...patterns].flatMap(([folder, all]) => {
    const globs = [...all].filter((pattern) => isTest(posix.join(folder, pattern.replaceAll("*", "x"))));
    return globs.length > 0 ? `(cd ${quote(`./${folder}`)} && rm -f -- ${globs.join(" ")}) 2>/dev/null` : [];
  });
}
