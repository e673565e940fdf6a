import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isImageName } from "../sandbox/builds.ts";
import { InputError } from "../support/errors.ts";

export const DEFAULT_IMAGE = "debian:bookworm-slim";

export function checkImageName(image: string): string {
  if (isImageName(image)) return image;
  throw new InputError(`--image: ${JSON.stringify(image)} is not the name of an image.`);
}

/** Writes a small task that needs only bash, for its author to turn into their own. Gives the files written. */
export function scaffoldTask(dir: string, image = DEFAULT_IMAGE): string[] {
  const files = exampleFiles(checkImageName(image));
  mkdirSync(dir, { recursive: true });
  if (readdirSync(dir).length > 0) throw new InputError(`${dir} is not empty. Name a new folder.`);
  writeNewFiles(dir, files);
  return Object.keys(files);
}

export function writeNewFiles(dir: string, files: Record<string, string>): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content, { flag: "wx", mode: path.endsWith(".sh") ? 0o755 : 0o644 });
  }
}

function exampleFiles(image: string): Record<string, string> {
  return {
    "instruction.md": `\`/app/total.sh FILE\` should print the sum of the whole numbers in FILE, which has one on each line.
It gives a wrong sum for some files. Fix it.
`,
    "task.toml": `schema_version = "1.4"

[metadata]
difficulty = "easy"
tags = ["shell"]

[agent]
timeout_sec = 600

[verifier]
timeout_sec = 120

[environment]
network_mode = "no-network"
`,
    "environment/Dockerfile": `# The agent sees all of this image. With no RUN step, the task also runs on the local sandbox.
FROM ${image}
WORKDIR /app
COPY app/ ./
`,
    "environment/app/total.sh": `#!/bin/bash
total=0
while read -r number; do total=$((total + number)); done <"$1"
echo "$total"
`,
    "tests/test.sh": `#!/bin/bash
# Runs in the agent's sandbox once the agent has ended. Only the reward counts: 1 passes and 0 fails.
reward=1

expect_sum() {
  printf '%b' "$1" >/tmp/numbers
  local sum
  sum=$(timeout 10 bash /app/total.sh /tmp/numbers)
  [[ $sum == "$2" ]] || { echo "For '$1', expected $2 and got '$sum'."; reward=0; }
}

expect_sum '1\\n2\\n3\\n' 6
expect_sum '' 0
expect_sum '10\\n-4' 6

echo "$reward" >/logs/verifier/reward.txt
`,
    "solution/solve.sh": `#!/bin/bash
# Only the oracle runs this. It proves that the task can be passed.
sed -i 's/read -r number;/read -r number || [[ $number ]];/' /app/total.sh
`,
  };
}
