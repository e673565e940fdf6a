import { createServer } from "node:http";
import { join } from "node:path";
import { execaSync } from "execa";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { buildKitNeeds, withoutNeedlessSyntax } from "../../sandbox/docker/dockerfile.ts";
import { Gpus } from "../../sandbox/docker/gpus.ts";
import { openSandboxProvider } from "../../sandbox/index.ts";
import { scratch } from "../support/cli.ts";
import { available } from "../support/needs.ts";
import { BASE_IMAGE, hasDocker, hasOwnAddress } from "../support/sandboxes.ts";
import { COMPOSE, environmentOf, hasCompose, refusalsOf, start, text } from "./environment.ts";

const onPath = (program) => execaSync("sh", ["-c", `command -v ${program}`], { reject: false }).stdout;
const hasBuildx = () =>
  onPath("docker-buildx") || !execaSync("docker", ["buildx", "version"], { reject: false }).failed;
const engine = () => Number.parseInt(execaSync("docker", ["version", "-f", "{{.Server.Version}}"]).stdout, 10);

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["RUN echo $((1 << 2)) --link\nCOPY --from=a --chown=1 /a /b\nARG TARGETARCH=amd64", undefined],
  ["RUN python3 -c 'print(1 <<x)' \\\n && true", undefined],
  ["RUN --mount=type=cache,target=/c true", { feature: "RUN --mount (line 2)", engine: 20 }],
  ["ARG TARGETARCH", { feature: "TARGETARCH (line 2)", engine: 20 }],
  ["COPY --chmod=755 a b\nCOPY --link a b", { feature: "COPY --link (line 3)", engine: 23 }],
  ["RUN cat >/a <<-'END'\nCOPY --chmod=1 a b\nEND", { feature: "a here-document (line 2)", engine: 23 }],
  ["COPY <<EOF /a\nb\nEOF", { feature: "a here-document (line 2)", engine: 23 }],
])("knows what %j needs of the builder", (lines, needs) => {
  expect(buildKitNeeds(`FROM a\n${lines}\n`)).toEqual(needs);
});

test("a syntax line stays unless the engine has all that it would fetch", () => {
  const stays = ([syntax, step, engine]) =>
    withoutNeedlessSyntax(`# syntax=${syntax}\nFROM a\n${step}`, engine).includes("syntax");
  const cases = [
    ["docker/dockerfile:1.7", "COPY --link a b", 26],
    ["docker/dockerfile:1", "COPY --link a b", 25],
    ["docker/dockerfile:1", "COPY --parents a b", 28],
    ["docker/dockerfile:1-labs", "", 28],
  ];
  expect(cases.map(stays)).toEqual([false, true, true, true]);
});

test("a trial gets the least busy GPUs of a type that it asks for", () => {
  const gpus = new Gpus(
    ["NVIDIA A100-SXM4-80GB", "NVIDIA A10", "NVIDIA A100-SXM4-80GB"]
      .map((model, index) => `GPU ${index}: ${model} (UUID: GPU-${index})`)
      .join("\n"),
  );
  const lease = (...types) => gpus.lease({ count: 1, types });
  const leases = [lease("a100-80gb"), lease("H100", "A100"), lease("A10"), lease("A10")];
  expect(leases.flatMap(({ ids }) => ids)).toEqual(["GPU-0", "GPU-2", "GPU-1", "GPU-1"]);
  leases[1].release();
  expect(lease().ids).toEqual(["GPU-2"]);
  expect(gpus.refusal({ count: 3, types: [] })).toBeUndefined();
  expect(gpus.refusal({ count: 2, types: ["A10"] })).toMatch(
    /^it needs 2 GPUs of type A10, and the engine has NVIDIA A100/,
  );
});

describe.runIf(hasDocker)("docker", () => {
  test.runIf(hasCompose && !onPath("nvidia-smi"))("a GPU that is not there is refused by name", async () => {
    const files = {
      [COMPOSE]:
        "services: { main: { deploy: { resources: { reservations: { devices: [{ capabilities: [gpu] }] } } } } }",
    };
    expect(
      await refusalsOf("docker", [environmentOf({ gpus: { count: 2, types: ["H100"] } }), environmentOf({ files })]),
    ).toEqual([
      expect.stringMatching(/^it needs 2 GPUs of type H100, and the engine has none/),
      expect.stringMatching(/^it needs 1 GPU, and the engine has none/),
    ]);
  });

  test.runIf(hasDocker && available("Docker's buildx", hasBuildx()))(
    "builds with BuildKit, or says that the engine is too old",
    async () => {
      const heredoc = `FROM ${BASE_IMAGE}\r\nCOPY --link <<END /text\r\nhere\r\nEND\r\nRUN <<END\r\ncp /text /copy\r\nEND\r\n`;
      const isNew = engine() >= 23;
      const host = scratch({ secret: "of the host" });
      const files = {
        Dockerfile: `${engine() >= 26 ? "# syntax=docker/dockerfile:1\n" : ""}FROM ${BASE_IMAGE}
        RUN --mount=type=bind,source=tool,target=/tool cp /tool /mounted
        COPY --chmod=700 . /app`,
        "Dockerfile.dockerignore": "Dockerfile*\nanswer",
        ".dockerignore": "tool",
        ...{ tool: "tool", answer: "42" },
      };
      const sandbox = await start("docker", environmentOf({ files, links: { away: join(host, "secret") } }));
      expect(await text(sandbox, "cat /mounted; stat -c ' %a' /app/tool; ls -A /app; cat /app/away 2>/dev/null")).toBe(
        "tool 700\n.dockerignore\naway\ntool\n",
      );
      const windows = environmentOf({ files: { Dockerfile: heredoc } });
      if (isNew) expect(await text(await start("docker", windows), "cat /copy")).toBe("here\n");
      else
        expect((await refusalsOf("docker", [windows]))[0]).toMatch(
          /uses COPY --link \(line 2\), which needs Docker 23 or later/,
        );
    },
  );

  test.runIf(hasOwnAddress)("pulls and builds with the user's registry credentials", async () => {
    const seen = new Set();
    const registry = createServer(({ url, headers }, response) => {
      if (headers.authorization) seen.add(`${/v2\/(\w+)/.exec(url)?.[1]} ${atob(headers.authorization.split(" ")[1])}`);
      response.writeHead(headers.authorization ? 404 : 401, { "www-authenticate": 'Basic realm="test"' }).end();
    });
    await new Promise((resolve) => registry.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => registry.close());
    const address = `127.0.0.1:${registry.address().port}`;
    const config = scratch({ "config.json": JSON.stringify({ auths: { [address]: { auth: btoa("user:word") } } }) });
    vi.stubEnv("DOCKER_CONFIG", config);

    const provider = await openSandboxProvider(["docker"], []);
    for (const settings of [{ image: `${address}/pulled:1` }, { base: `${address}/base:1` }]) {
      await expect(provider.prepare(environmentOf(settings), new AbortController().signal)).rejects.toThrow(
        /^cannot (pull|build)/,
      );
    }
    expect([...seen]).toEqual(expect.arrayContaining(["pulled user:word", "base user:word"]));
  });
});
