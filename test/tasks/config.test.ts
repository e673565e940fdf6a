import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { InputError } from "../../support/errors.ts";
import { taskConfig } from "../../tasks/config.ts";
import { installsPackages } from "../../tasks/installers.ts";
import { readTomlFile } from "../../tasks/toml-file.ts";
import { scratch, writeFiles } from "../support/cli.ts";
import { hasSharedData, SHARED_DATA } from "../support/needs.ts";
import { taskWith } from "./task-folder.ts";

const configured = (toml) => taskWith({ "task.toml": toml });

const FULL = `
version = "1.0"
[task]
name = "acme/hello"
[metadata]
difficulty = "easy"
[agent]
user = 1000
timeout_sec = 1.5
[verifier]
user = "root"
timeout_sec = "30"
env = { MODE = "strict" }
[solution.env]
SEED = "7"
[environment]
docker_image = "python:3.13"
workdir = "/srv"
cpus = 0.5
memory_mb = 512
build_timeout_sec = 60
network_mode = "no-network"
custom_docker_compose = false
env = { LANG = "C.UTF-8" }
`;

describe("settings", () => {
  test("an empty file gives Harbor's defaults", () => {
    expect(configured("")).toMatchObject({
      agent: { user: undefined, timeoutMs: undefined },
      verifier: { user: undefined, timeoutMs: 600_000, env: {} },
      environment: { network: "public", buildTimeoutMs: 600_000, cpus: undefined, memoryMb: undefined, users: [] },
      solution: { env: {} },
      unsupported: [],
    });
  });

  test.each([
    ["clean", FULL],
    ["saved on Windows", `\uFEFF${FULL.replaceAll("\n", "\r\n")}`],
  ])("every setting is read from a file that is %s", (_, toml) => {
    expect(configured(toml)).toMatchObject({
      name: "acme/hello",
      metadata: { difficulty: "easy" },
      agent: { user: "1000", timeoutMs: 1500 },
      verifier: { user: "root", timeoutMs: 30_000, env: { MODE: "strict" } },
      solution: { env: { SEED: "7" } },
      environment: {
        image: "python:3.13",
        hasDockerfile: true,
        workdir: "/srv",
        cpus: 0.5,
        memoryMb: 512,
        buildTimeoutMs: 60_000,
        network: "no-network",
        env: { LANG: "C.UTF-8" },
        users: ["1000", "root"],
      },
      unsupported: [],
    });
  });

  test.each([
    ['memory = "2G"', { memoryMb: 2048 }],
    ['memory = " 1.5g"', { memoryMb: 1536 }],
    ['memory = "512M"\nmemory_mb = 512', { memoryMb: 512 }],
    ['memory = "10240K"', { memoryMb: 10 }],
    ["allow_internet = false", { network: "no-network" }],
    ['allow_internet = "False"', { network: "no-network" }],
    ["allow_internet = true", { network: "public" }],
    ['allow_internet = false\nnetwork_mode = "public"', { network: "public" }],
  ])("legacy spelling %j", (line, expected) => {
    expect(configured(`[environment]\n${line}`).environment).toMatchObject(expected);
  });

  test("a timeout of years does not overflow a timer", () => {
    expect(configured("agent.timeout_sec = 999999999").agent.timeoutMs).toBe(2 ** 31 - 1);
  });

  test("host variables are never read", () => {
    const task = configured(`
      environment.env = { A = "\${PATH:-none}", B = "\${PATH:-}", C = "bin:\${PATH}" }
      verifier.env = { KEY = "\${HOME}" }`);
    expect(task.environment.env).toEqual({ A: "none", B: "", C: `bin:\${PATH}` });
    expect(task.verifier.env).toEqual({ KEY: `\${HOME}` });
    expect(task.missingVariables).toEqual(["HOME"]);
  });
});

test.each([
  ['verifier.environment.os = "windows"', ["Windows"]],
  ['artifacts = [{ source = "/x", service = "db" }]', ['the service "db" with no compose file']],
  ['environment.tpu = { type = "v4", topology = "2x2" }', ["a TPU"]],
  ['environment.os = "Windows"', ["Windows"]],
  ['steps = []\nagent.network_mode = "public"\n[environment]\ngpus = 0\nmcp_servers = []', []],
])("%j is unsupported as %j", (toml, phrases) => {
  expect(configured(toml).unsupported).toEqual(phrases);
});

test("a step's settings go on top of the task's, as in Harbor", () => {
  const toml = `
    agent = { timeout_sec = 9, user = "a", network_mode = "allowlist", allowed_hosts = [" *.Example.COM. ", "10.0.0.0/8"] }
    verifier = { timeout_sec = 9, env = { A = "task", B = "task" }, environment = { allow_internet = false } }
    [environment]
    skills_dir = "/skills"
    mcp_servers = [{ name = "m", transport = "http", url = "http://m", headers = { K = "Bearer \${T:-none}" } }]
    [[steps]]
    name = "one"
    [[steps]]
    name = "two"
    agent = { timeout_sec = 1, network_mode = "no-network" }
    verifier = { environment_mode = "shared", env = { B = "step" } }`;
  const task = taskWith({ "task.toml": toml, "steps/one/instruction.md": "1", "steps/two/instruction.md": "2" });
  expect(task).toMatchObject({
    skillsDir: "/skills",
    mcpServers: [{ name: "m", transport: "streamable-http", url: "http://m", headers: { K: "Bearer none" } }],
    steps: [
      {
        agent: { timeoutMs: 9_000, policy: { network: "allowlist", allowedHosts: ["*.example.com", "10.0.0.0/8"] } },
        verifier: { timeoutMs: 600_000, environment: { network: "no-network" }, policy: { network: "no-network" } },
      },
      {
        agent: { timeoutMs: 1_000, user: "a", policy: { network: "no-network" } },
        verifier: { environment: undefined, env: { A: "task", B: "step" }, policy: { network: "public" } },
      },
    ],
  });
  expect(task.environment.phasePolicies.map(({ network }) => network)).toEqual(["allowlist", "no-network", "public"]);
});

describe("faults", () => {
  test.each([
    ["[agent]\ntimeout_sec = \n", /task\.toml:2:15: /],
    ["[verifier]\ntimeout_sec = 5\n[agent]\n# timeout_sec\n  timeout_sec = -1", /task\.toml:5:3: agent\.timeout_sec: /],
    ['[environment]\nnetwork_mode = "none"', /task\.toml:2:1: environment\.network_mode: .*"no-network"/],
    ['[environment]\nnetwork = "none"', /task\.toml:2:1: .*Did you mean "network_mode"/],
    ["[environment]\nAllow-Internet = false", /task\.toml:2:1: .*Did you mean "allow_internet"/],
    ['network_mode = "no-network"', /task\.toml:1:1: network_mode: has no effect here/],
    ["[agent]\nallow_internet = false", /task\.toml:2:1: agent\.allow_internet: .*under \[environment\]/],
    ["a =\u00a01", /task\.toml:1:4: .*U\+00A0/],
    ["a = \u201cx\u201d", /task\.toml:1:5: .*U\+201C/],
    ["a = 1\rb = 2", /task\.toml:1:6: .*U\+000D/],
    ["\n[enviroment]\ncpus = 1", /task\.toml:2:2: .*Did you mean "environment"/],
    ['[environment]\nmemory = "2GB"', /task\.toml:2:1: environment\.memory: must be a size/],
    ["[environment]\nmemory = 2048", /task\.toml:2:1: environment\.memory: must be a size/],
    ['[environment]\nmemory_mb = 1\nmemory = "2G"', /task\.toml:3:1: environment\.memory: disagrees/],
    ['[environment]\nallowed_hosts = ["example.com"]', /task\.toml:2:1: .*needs network_mode = "allowlist"/],
    ['[environment]\nworkdir = "app"', /task\.toml:2:1: .*absolute/],
    ["[environment]\nenv = { PORT = 80 }", /task\.toml:2:9: environment\.env\.PORT: /],
    ['[agent]\nnetwork_mode = "allowlist"\nallowed_hosts = ["a.com:443"]', /task\.toml:3:1: .*no scheme, port or path/],
    ['artifacts = ["/app/../etc"]', /task\.toml:1:1: artifacts\[0\]\.source: must not contain/],
    ['[[artifacts]]\nsource = "/a"\ndestination = "/etc/x"', /task\.toml:3:1: .*must be a relative path/],
    ['[[artifacts]]\nsource = "/a"\ndestination = "./manifest.json"', /task\.toml:3:1: .*other than manifest/],
    ['[[steps]]\nname = ".."', /task\.toml:2:1: steps\[0\]\.name: must be the name of a folder/],
    ['[[steps]]\nname = "a"\n[[steps]]\nname = "A"', /task\.toml:4:1: .*earlier step's too/],
    ['[[steps]]\nname = "a"', /has no steps\/a\/instruction\.md/],
    ['[verifier]\nenvironment_mode = "shared"\nenvironment.cpus = 1', /task\.toml:2:1: .*cannot be "shared"/],
    ['[[environment.mcp_servers]]\nname = "x"\ntransport = "stdio"', /task\.toml:1:15: .*command: is required/],
    ['[task]\nname = "../x"', /task\.toml:2:1: task\.name: /],
    ['\n[task]\ndescription = "x"', /task\.toml:2:2: task\.name: is required/],
  ])("%j", (toml, message) => {
    expect(() => configured(toml)).toThrow(message);
  });

  test("a damaged file is read or refused with its name, and never crashes the reader", () => {
    const dir = scratch();
    const file = join(dir, "task.toml");
    const damage = fc.tuple(fc.nat(FULL.length), fc.nat(12), fc.string({ maxLength: 4 }));
    const property = fc.property(damage, ([at, cut, inserted]) => {
      writeFiles(dir, { "task.toml": FULL.slice(0, at) + inserted + FULL.slice(at + cut) });
      try {
        readTomlFile(file)(taskConfig);
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
        expect(error.message).toMatch(/task\.toml:\d+:\d+: /);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

test.each([
  ["apt-get update && apt-get install -y curl", true],
  ["sudo /usr/bin/apt-get -o Acquire::Retries=3 \\\r\n  -qq install jq", true],
  ["apk --no-cache add bash", true],
  ["dnf install -y gcc", true],
  ["python3 -m pip  install pytest", true],
  ["pip3.11 install pytest", true],
  ["uvx \\\n  --with pytest==8.4.1 pytest", true],
  ["uv run pytest", true],
  ["npm install --global jest", true],
  ["# pip install pytest\npytest # not apt install", false],
  ["pip list | grep pytest; ./adapt install; npm test; apt list", false],
])("%j installs packages: %s", (script, expected) => {
  expect(installsPackages(script)).toBe(expected);
});

test.skipIf(!hasSharedData)("every real task.toml is read", () => {
  const root = join(SHARED_DATA, "task-toml");
  const files = readdirSync(root, { recursive: true }).filter((path) => path.endsWith("task.toml"));
  const configs = new Map(files.map((path) => [path, readTomlFile(join(root, path))(taskConfig)]));
  for (const [path, { steps }] of configs) {
    const instructions = steps.map(({ name }) => [`steps/${name}/instruction.md`, "Go."]);
    const task = taskWith({
      "task.toml": readFileSync(join(root, path)),
      ...Object.fromEntries(instructions),
      "environment/docker-compose.yaml": "",
    });
    expect(task.unsupported, path).toEqual(/-bat\//.test(path) ? ["Windows"] : []);
  }
  expect(configs.size).toBeGreaterThanOrEqual(68);
  expect(configs.get("harbor-examples/hello-user/task.toml").agent.user).toBe("agent");
  expect(configs.get("deep-swe/abs-module-cache-flags/task.toml").environment.memory_mb).toBe(8192);
});
