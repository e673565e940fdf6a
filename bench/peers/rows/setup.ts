import codexRow from "../../../test/adapters/rows/codex.ts";
import { INSTALLED, VERSIONS } from "../install.ts";
import { serveTarballs } from "../registry.ts";
import { harbor, MODEL, NO_WAIT } from "../sides/harbor.ts";
import { ours } from "../sides/ours.ts";
import { performWarm, type Side } from "../sides/side.ts";
import type { Row } from "../table.ts";
import { BASH_TOOL } from "../upstream.ts";
import { IMAGE, median, run } from "../workspace.ts";

const dialect = { ...BASH_TOOL, shell: codexRow.shell };

/** From the start of a trial, by the tool's own record, to its first request. */
async function setupSeconds(side: Side, trials: number, image = IMAGE): Promise<number> {
  const { results, upstream } = await performWarm(side, { trials, turns: 1, image });
  const starts = results.map(({ startedAt }) => startedAt).sort((a, b) => a - b);
  return median(starts.map((startedAt, index) => upstream.openings[index] - startedAt)) / 1000;
}

async function derive(name: string, base: string, script: string): Promise<string> {
  await run("docker", ["run", "--name", name, base, "sh", "-ec", script]);
  await run("docker", ["commit", name, name]);
  await run("docker", ["rm", name]);
  return name;
}

/** Harbor fetches nvm and Node from the web unless it finds Alpine's mark, and then it only runs `npm install`. */
async function readyForNpm(name: string, more = ""): Promise<string> {
  const registry = await serveTarballs(INSTALLED.codex.dir);
  const settings = `registry=${registry} audit=false fund=false update-notifier=false`;
  return derive(name, IMAGE, `touch /etc/alpine-release; npm config set ${settings}; ${more}`);
}

export const setup: Row = async function* ({ scale, peer }) {
  const trials = scale(5);
  const line = {
    work: "Codex, from a trial's start to its first request",
    unit: "s",
    ours: await setupSeconds(ours("codex", { dialect, protocol: "openai-responses" }), trials),
    target: { better: 5 },
  };
  const cases = [
    ["Harbor, installing it", {}, () => readyForNpm("bench-npm")],
    [
      "Harbor, with it in the image",
      { skip_install: true },
      () => readyForNpm("bench-codex", `npm install --global @openai/codex@${VERSIONS.Codex}`),
    ],
  ] as const;
  for (const [name, kwargs, image] of cases) {
    const side = harbor(name, {
      agent: ({ urlFromContainer }) => ({
        name: "codex",
        model_name: MODEL,
        base_url: urlFromContainer,
        kwargs: { version: VERSIONS.Codex, ...kwargs },
      }),
      dialect,
      service: NO_WAIT,
    });
    yield { ...line, against: [name, await peer(name, async () => setupSeconds(side, trials, await image()))] };
  }
};
