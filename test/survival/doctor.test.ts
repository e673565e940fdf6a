import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { hasCompose } from "../sandbox/environment.ts";
import { harnessgrid, scratch } from "../support/cli.ts";
import { project, task } from "../support/grids.ts";

const KEY = "sk-dummy-0123456789";

async function doctor(args, options) {
  const { exitCode, stdout } = await harnessgrid(["doctor", "--json", ...args], options);
  const { findings } = JSON.parse(stdout);
  expect(findings.filter(({ status, fix }) => (status === "ok") === Boolean(fix))).toEqual([]);
  return { exitCode, stdout, statuses: Object.fromEntries(findings.map(({ check, status }) => [check, status])) };
}

test("doctor tries each key and endpoint of a grid, and asks for nothing that is billed", async () => {
  const asked = [];
  const server = createServer(({ method, url, headers }, response) => {
    asked.push(`${method} ${url}`);
    const key = headers.authorization?.replace("Bearer ", "") ?? headers["x-api-key"] ?? headers["x-goog-api-key"];
    if (url.startsWith("/moved")) return response.writeHead(302, { location: "/elsewhere" }).end();
    if (key !== KEY) return response.writeHead(401).end();
    const list = url.includes("v1beta") ? { models: [{ name: "models/m" }] } : { data: [{ id: "m" }, { id: key }] };
    response.end(JSON.stringify(list));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close());
  const origin = `http://127.0.0.1:${server.address().port}`;
  const model = (id, settings) => ({ id, model: "m", base_url: `${origin}/v1`, api_key_env: "GOOD", ...settings });
  const models = [
    model("chat"),
    model("claude", { protocol: "anthropic-messages", base_url: origin }),
    model("gemini", { protocol: "gemini", base_url: origin }),
    model("unset", { api_key_env: "UNSET" }),
    model("refused", { api_key_env: "BAD" }),
    model("misnamed", { model: "n" }),
    model("moved", { base_url: `${origin}/moved` }),
    model("broken", { base_url: origin.replace("http", "https") }),
  ];
  const { dir } = project({ models });
  const { exitCode, stdout, statuses } = await doctor(["grid.yaml"], { cwd: dir, env: { GOOD: KEY, BAD: "other" } });
  expect([exitCode, stdout.includes(KEY)]).toEqual([1, false]);
  expect(statuses).toMatchObject({
    ...{ namespaces: "ok", grid: "ok", "key: chat": "ok", "key: unset": "failed" },
    ...{ "endpoint: chat": "ok", "endpoint: claude": "ok", "endpoint: gemini": "ok" },
    ...{ "endpoint: refused": "failed", "endpoint: broken": "failed" },
    ...{ "endpoint: misnamed": "warning", "endpoint: moved": "warning" },
  });
  expect(asked.sort()).toEqual([
    "GET /moved/models",
    ...Array(3).fill("GET /v1/models"),
    "GET /v1/models?limit=1000",
    "GET /v1beta/models?pageSize=1000",
  ]);
});

test("a missing engine fails only a grid that needs it", async () => {
  const { dir } = project({ harnesses: ["nop"] }, { ...task("one", { dockerfile: "RUN true" }), file: "" });
  const options = { cwd: dir, env: { DOCKER_HOST: `unix://${dir}/none.sock` } };
  const [any, docker, grid] = await Promise.all([
    doctor([], options),
    doctor(["-e", "docker"], options),
    doctor(["grid.yaml", "-o", "file/run"], options),
  ]);
  expect(any).toMatchObject({ exitCode: 0, statuses: { engine: "warning", namespaces: "ok" } });
  expect(docker).toMatchObject({ exitCode: 1, statuses: { engine: "failed" } });
  expect(grid).toMatchObject({ exitCode: 1, statuses: { grid: "failed", "disk: runs": "failed" } });
});

test.runIf(hasCompose)("doctor finds the engine's tools", async () => {
  const { exitCode, stdout } = await harnessgrid(["doctor", "-e", "docker"], { cwd: scratch() });
  expect(exitCode).toBe(0);
  for (const check of ["engine", "docker command", "compose", "buildx"])
    expect(stdout).toMatch(new RegExp(`^${check} +ok`, "m"));
});
