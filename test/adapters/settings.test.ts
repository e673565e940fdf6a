// One trial for each harness and base, with every common setting that the harness claims.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { PLACES } from "../../adapters/places.ts";
import { settingsOf } from "../../adapters/types.ts";
import { SANDBOXES } from "../support/sandboxes.ts";
import { calls, loadRows, playing } from "./row.ts";
import { isInstalled, runTask } from "./trials.ts";

const INSTRUCTIONS = `--Answer in {{verse}} {% raw %} $HOME \`id\` "quoted" \\n 汉字.\nA second line.`;
const SKILL = "\uFEFF---\r\nname: walrus\r\ndescription: All about it.\r\n---\r\nRun tool.sh.\r\n";
const SERVER = "/srv/mcp-server.mjs";

const TASK_SKILLS = 'skills_dir = "/srv/skills"';
const TASK_SERVER = `mcp_servers = [{ name = "given", transport = "stdio", command = "${PLACES.node}", args = ["${SERVER}", "stdio", "lime"] }]`;

const direct = (server, { tools }) =>
  calls(tools.find(({ name }) => name.includes(server) && name.includes("lookup"))?.name ?? "absent", {});

for (const row of (await loadRows()).filter(({ own }) => !own)) {
  const { name, adapter } = row;
  describe.skipIf(!isInstalled(name))(name, { timeout: 60_000 + 5_000 * (row.timeoutSec ?? 8) }, () => {
    test.each(adapter.profiles.filter((base) => ["standard", "minimal"].includes(base)))("%s", async (base) => {
      const takes = (setting) =>
        settingsOf(adapter).includes(setting) && !(base === "minimal" && adapter.notInMinimal?.includes(setting));
      const headers = { "x-word": "fig" };
      const servers = takes("mcp_servers") && {
        first: { command: PLACES.node, args: [SERVER, "stdio", "$ap ple"], env: { OWN: "pear", DELAY_MS: 400 } },
        remote: { url: "http://127.0.0.1:7077/mcp", headers },
        ...(!adapter.lacksSse && { older: { type: "sse", url: "http://127.0.0.1:7077/sse", headers } }),
      };
      const native = base === "standard" && row.native;
      const profile = {
        instructions: takes("instructions") && INSTRUCTIONS,
        skills: takes("skills") && "skills",
        mcp_servers: servers,
        harnesses: native && { [name]: native.options },
      };
      const names = servers ? [...Object.keys(servers), "given"] : [];
      const steps = [
        ...(servers && row.findLookups ? [row.findLookups(names)] : []),
        ...names.map((server) => (conversation) => (row.lookup ?? direct)(server, conversation)),
        `find ${PLACES.home} -path '*/walrus/tool.sh' -exec sh {} ';' > /app/ran`,
      ];
      const { trial, requests } = await runTask({
        harnesses: [name],
        sandbox: SANDBOXES.at(-1),
        base,
        protocol: adapter.protocols[0],
        profile: Object.entries(profile)
          .flatMap(([key, value]) => (value ? [`${key}: ${JSON.stringify(value)}`] : []))
          .join("\n"),
        check: profile.skills ? "grep -q tusk /app/ran" : "true",
        script: playing(row, ...steps),
        dockerfile: "COPY srv /srv\nENV OF_TASK=plum",
        files: {
          "task/task.toml": `[environment]\nallow_internet = false\n${profile.skills ? TASK_SKILLS : ""}\n${servers ? TASK_SERVER : ""}`,
          "task/environment/srv/skills/narwhal/SKILL.md":
            "---\nname: narwhal\ndescription: All about it.\n---\nDive.\n",
          "skills/walrus/SKILL.md": SKILL,
          "skills/walrus/tool.sh": "#!/bin/sh\necho tusk\n",
          "task/environment/srv/mcp-server.mjs": readFileSync(new URL("mcp-server.mjs", import.meta.url)),
        },
        ...row.options,
      });
      const own = requests.filter(({ conversation }) => !row.aside?.(conversation));
      expect(requests.length, trial.detail).toBeGreaterThan(0);
      expect(trial.status, trial.detail).toBe("passed");
      const [first, last] = [own[0], own.at(-1)].map(({ conversation }) => JSON.stringify(conversation));
      const missing = [
        profile.instructions && !first.includes(JSON.stringify(INSTRUCTIONS).slice(1, -1)) && "instructions",
        profile.skills && !first.includes("walrus") && "skill",
        servers && !last.includes("word=$ap ple+pear+plum+/app") && "stdio",
        profile.skills && !first.includes("narwhal") && "the task's skill",
        servers && !last.includes("word=lime") && "the task's server",
        servers && !last.includes("word=http+fig") && "http",
        servers?.older && !last.includes("word=sse+fig") && "sse",
        native && !own[0].text.includes(native.shows) && "native",
      ];
      expect(missing.filter(Boolean)).toEqual([]);
    });
  });
}
