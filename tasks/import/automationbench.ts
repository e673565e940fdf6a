import * as z from "zod";
import { InputError } from "../../support/errors.ts";
import { checked } from "../../support/schema.ts";
import { asset, filledText, jsonOr, script } from "./parts.ts";
import { readCheckedRows } from "./rows.ts";
import type { Entry, ImportOptions } from "./types.ts";

const rowSchema = z.object({
  example_id: z.union([z.string(), z.number()]).nullish(),
  task: z.string().nullish(),
  prompt: jsonOr(z.array(z.object({ role: z.string(), content: filledText })).min(1)),
  // Kept as it was written, since a float such as 1.0 would come back from JavaScript as an integer.
  info: z.union([z.string(), z.looseObject({}).transform((it) => JSON.stringify(it))]),
});
const infoSchema = z.object({
  info: jsonOr(
    z.object({ task_name: z.string().nullish(), initial_state: z.looseObject({}), assertions: z.array(z.unknown()) }),
  ),
});

const PACKAGE = "git+https://github.com/zapier/AutomationBench";

/** The package holds every task's assertions, so it and the simulated apps are root's, and the agent is not. */
const DOCKERFILE = `FROM python:3.13-slim-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends git && useradd --create-home agent \\
 && install -d -o agent /app && install -d -m 700 /opt/world
COPY requirements.txt /opt/world/
RUN python3 -m venv /opt/world/venv && /opt/world/venv/bin/pip install --no-cache-dir -r /opt/world/requirements.txt
COPY tool /usr/local/bin/
RUN chmod 755 /usr/local/bin/tool
COPY world.py info.json /opt/world/
WORKDIR /app
`;
const START = "test -S /run/world.sock || /opt/world/venv/bin/python /opt/world/world.py";
const USAGE = `You act on the apps through the command \`tool\`. Run it alone to list the tools and their arguments, and call one as \`tool NAME '{"argument": "value"}'\`. Only the state of the apps at the end is graded.`;

export async function readAutomationBench(source: string, options: ImportOptions): Promise<Entry[]> {
  const requirement = options.package ?? PACKAGE;
  if (/^\s*-|\p{Cc}/u.test(requirement))
    throw new InputError("--package: must be one requirement, such as NAME==1.2 or git+URL@COMMIT.");
  return (await readCheckedRows(source, rowSchema)).map(({ place, value }): Entry => {
    const { task_name, assertions } = checked(infoSchema, value, () => place).info;
    const id = task_name || value.task || String(value.example_id ?? "");
    if (!id) throw new InputError(`${place}: the row has no name: no info.task_name, task or example_id.`);
    if (assertions.length === 0) return { id, reason: "it has no assertions" };
    return {
      id,
      place,
      instruction: [USAGE, ...value.prompt.map(({ content }) => content.trim())].join("\n\n"),
      config: {
        metadata: { category: id.includes(".") ? id.split(".")[0] : undefined },
        agent: { timeout_sec: 1800, user: "agent" },
        verifier: { timeout_sec: 120, user: "root" },
        environment: {
          network_mode: "no-network",
          build_timeout_sec: 1800,
          healthcheck: { command: START, timeout_sec: 300, retries: 1 },
        },
      },
      files: {
        "environment/Dockerfile": DOCKERFILE,
        "environment/requirements.txt": `${requirement}\n`,
        "environment/tool": asset("automationbench-tool.py"),
        "environment/world.py": asset("automationbench-world.py"),
        "environment/info.json": value.info,
        "tests/test.sh": script(
          "/usr/local/bin/tool --grade >/logs/verifier/reward.json || rm /logs/verifier/reward.json",
        ),
      },
    };
  });
}
