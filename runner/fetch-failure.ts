// Signs, in a verifier's output, that it never got as far as its tests. They only ever lead to an experiment.
import { isPass } from "./reward.ts";
import { TEST_OUTPUT, type Verification } from "./verify.ts";

/** How each tool begins the line on which it gives up. */
const GAVE_UP = [
  /E: (Unable to locate package|Failed to fetch|Unable to fetch|Package .* has no installation candidate|Could not get lock)/,
  /ERROR: (unable to select packages|Could not find a version|No matching distribution|Could not install packages)/,
  /curl: \((5|6|7|18|22|28|35|52|56|60|77)\)(?!.*(localhost|127\.0\.0\.1))/,
  /wget: (unable to resolve|bad address)/,
  /fatal: unable to access/,
  /(error:| *×) (Failed to (fetch|download)|Request failed|No solution found|No interpreter found)/,
  /npm (ERR!|error) (network|code E(NOTFOUND|AI_AGAIN|CONN|TIMEDOUT|NETUNREACH))/,
  /Error: Failed to download metadata/,
  /\S+: line \d+: (curl|wget|uvx?|pip3?|npm|npx|pytest): command not found/,
  /\S+: No module named (pip|pytest)$/,
];
const FETCH_FAILED = new RegExp(`^(${GAVE_UP.map(({ source }) => source).join("|")}).*`, "m");
/** The last line of pytest, of unittest, and of Jest, Vitest or Mocha. */
const TESTS_RAN =
  /^(=* ?\d+ (passed|failed|errors?)\b.* in [\d.]+s|Ran \d+ tests? in | *Tests:? +\d+ (passed|failed)| +\d+ passing\b)/m;

/** The line that says so, if a download failed. */
export function failedFetch({ files }: Verification): string | undefined {
  return FETCH_FAILED.exec(files.get(TEST_OUTPUT)?.toString() ?? "")?.[0]
    .trim()
    .slice(0, 300);
}

/** The same, if no test seems to have run after it. */
export function fatalFetch(verification: Verification): string | undefined {
  const line = isPass(verification.grade) ? undefined : failedFetch(verification);
  return line && !TESTS_RAN.test(String(verification.files.get(TEST_OUTPUT))) ? line : undefined;
}
