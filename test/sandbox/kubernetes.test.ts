import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { parse, stringify } from "yaml";
import { openCluster } from "../../sandbox/kubernetes/cluster.ts";
import { Pod } from "../../sandbox/kubernetes/pod.ts";
import { openBuilder } from "../../sandbox/kubernetes/provider.ts";
import { bareKeeper, bareSpec, KEEPER } from "../../sandbox/kubernetes/spec.ts";
import { SandboxError } from "../../sandbox/types.ts";
import { harnessgrid, scratch } from "../support/cli.ts";
import { bash, project, scriptedModel, task, toolResults } from "../support/grids.ts";
import { BASE_IMAGE } from "../support/sandboxes.ts";
import { COMPOSE, environmentOf, refusalsOf, start, text } from "./environment.ts";
import { CLUSTER, hasCluster, kubectl, severableApi } from "./kubernetes-cluster.ts";

const SOON = { timeout: 90_000, interval: 300 };
const SLOW = { timeout: 240_000 };
/** The kubelet does not hold this file to a container's limit, so only the runner's own measure can find it. */
const FILL = `kill -9 $(grep -l busybox /proc/*/comm | cut -d/ -f3)
  fallocate -l 1G /etc/hosts; touch -t 200001010000 /etc/hosts; sleep 200`;
const RBAC = readFileSync("examples/kubernetes/rbac.yaml", "utf8");

/** Variables for the CLI, with these settings laid over the test cluster's. */
function settings(changes = {}) {
  const file = stringify({ ...parse(readFileSync(CLUSTER, "utf8")), ...changes });
  return { HARNESSGRID_CLUSTER: join(scratch({ "cluster.yaml": file }), "cluster.yaml") };
}

/** A namespace for one test, in which the runner has the shipped role. */
async function namespaceOf(name, labels = {}) {
  const [space, , role, binding] = RBAC.split("---").map((document) => parse(document));
  space.metadata = { name, labels };
  for (const { metadata } of [role, binding]) metadata.namespace = name;
  const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default", namespace: name } };
  const apply = (item) => kubectl(["apply", "--server-side", "-f", "-"], JSON.stringify(item));
  await apply({ apiVersion: "v1", kind: "List", items: [space, role, binding, account] });
  const list = async (kinds) => JSON.parse(await kubectl(["get", kinds, "-n", name, "-o", "json"])).items;
  return { apply, list, env: (changes = {}) => settings({ namespace: name, ...changes }) };
}

function running(command) {
  onTestFinished(() => void command.kill("SIGKILL"));
  return { command };
}

describe.runIf(hasCluster)("kubernetes", SLOW, () => {
  test("meters a trial whose pod holds no secret, and does not count its wait", async () => {
    const space = await namespaceOf("metered");
    const quota = (pods) =>
      space.apply({
        apiVersion: "v1",
        kind: "ResourceQuota",
        metadata: { name: "q", namespace: "metered" },
        spec: { hard: { pods } },
      });
    await quota(0);
    let seen = "";
    const look = 'echo "$PASSED" | tr a-z A-Z; ls /var/run/secrets 2>/dev/null; env | grep -c KUBERNETES; touch done';
    const model = await scriptedModel(
      async (_, turn) => {
        if (turn === 0) return bash(look);
        const [pod] = await space.list("pods");
        seen = JSON.stringify(pod) + (await kubectl(["logs", "-n", "metered", "--all-containers", pod.metadata.name]));
        return { text: "Done." };
      },
      { api_key_env: "KEY" },
    );
    const files = task("one");
    files["tasks/one/task.toml"] += `cpus = 1\nmemory_mb = 200\nenv = { PASSED = "\${PASSED}" }\n`;
    const grid = project({ models: [model.spec], sandbox: "kubernetes", pass_env: ["PASSED"] }, files);
    const { command } = running(grid.run([], { ...space.env(), KEY: "dummy-key", PASSED: "passed-value" }));
    await vi.waitFor(async () => expect(await space.list("jobs")).toHaveLength(1), SOON);
    await sleep(1_500);
    const admitted = Date.now();
    await quota(1);
    expect((await command).exitCode).toBe(0);
    const sinceAdmitted = Date.now() - admitted;

    const [trial] = await grid.sql("select status, sandbox, turns, wall_ms, epoch_ms(started_at) as began from trials");
    expect(trial).toMatchObject({ status: "passed", sandbox: "kubernetes", turns: 2 });
    expect(trial.began).toBeLessThan(admitted - 1_500);
    expect(trial.wall_ms).toBeLessThan(sinceAdmitted);
    expect(toolResults(model)[0]).toMatch(/^PASSED-VALUE\n0\b/);
    expect(seen).not.toMatch(/dummy-key|passed-value|touch done|serviceaccount\b|PASSED/);
    expect(JSON.parse(seen).spec.containers.at(-1).resources).toMatchObject({
      requests: { cpu: "1", memory: "200Mi" },
      limits: { cpu: "1", memory: "200Mi" },
    });
    expect(await space.list("pods,jobs")).toEqual([]);
  });

  test("an eviction is tried again, and an agent that fills its disk is not", async () => {
    const space = await namespaceOf("evicted");
    let isEvicted = false;
    const model = await scriptedModel(async (conversation, turn) => {
      if (JSON.stringify(conversation).includes("Do fills")) return bash(FILL);
      if (turn > 0) return { text: "Done." };
      if (isEvicted) return bash("touch done");
      isEvicted = true;
      const [
        {
          metadata: { name },
        },
      ] = await space.list("pods");
      const eviction = JSON.stringify({ apiVersion: "policy/v1", kind: "Eviction", metadata: { name } });
      await kubectl(["create", "--raw", `/api/v1/namespaces/evicted/pods/${name}/eviction`, "-f", "-"], eviction);
      return bash("sleep 200");
    });
    // The image alone is larger, and is not the agent's writing.
    const base = { models: [model.spec], sandbox: "kubernetes", caps: { disk_mb: 100 } };
    const evicted = project(base, task("evicted"));
    const fills = project(base, task("fills"));
    await Promise.all([evicted.run([], space.env()), fills.run([], settings())]);
    const query = "select status, label, detail from attempts order by attempt";
    expect(await evicted.sql(query)).toMatchObject([
      { status: "error", label: "sandbox", detail: expect.stringMatching(/evict/i) },
      { status: "passed" },
    ]);
    expect(await fills.sql(query)).toMatchObject([
      { status: "failed", label: "limit", detail: expect.stringContaining("more than the cap of 100 MB") },
    ]);
  });

  test("a trial whose node is cut off is tried again", async () => {
    const { kubeconfig, sever } = await severableApi();
    const model = await scriptedModel((_, turn) => {
      if (turn > 0) return { text: "Done." };
      if (model.requests.length > 1) return bash("touch done");
      setTimeout(sever, 500);
      return bash("sleep 200");
    });
    const grid = project({ models: [model.spec], sandbox: "kubernetes" });
    const { stderr } = await grid.run([], settings({ kubeconfig }));
    expect(await grid.sql("select label, detail from attempts order by attempt"), stderr).toEqual([
      { label: "sandbox", detail: expect.stringContaining("the connection to the pod was lost") },
      { label: null, detail: null },
    ]);
  });

  test("a gate that ends loses the sandbox, and is its doing only if it fell by itself", async () => {
    const wreckAfter = async (signal) => {
      const sandbox = await start("kubernetes", environmentOf({ network: "allowlist", allowedHosts: ["a.test"] }));
      const lost = once(sandbox.lost, "abort");
      const isRelay = "(pid) => +pid && fs.readFileSync('/proc/' + pid + '/comm') == 'harnessgrid\\n'";
      const script = `const relay = +fs.readdirSync('/proc').find(${isRelay}); setTimeout(() => process.kill(relay, '${signal}'), 600)`;
      const pod = await text(sandbox, "printf $HOSTNAME");
      await kubectl(["exec", pod, "-c", "gate", "--", "node", "-e", script]).catch(() => {}); // Its container may end first.
      await lost;
      return sandbox.wreck();
    };
    expect(await wreckAfter("SIGABRT")).toEqual({ reason: expect.stringMatching(/gate ended$/), isOverCap: false });
    expect(await wreckAfter("SIGKILL")).toBeUndefined();
  });

  test("leaves no pod after Ctrl-C, `clean` or the end of its lease", async () => {
    const space = await namespaceOf("left");
    const env = space.env({ node_selector: { pool: "none" } });
    const grid = project({ harnesses: ["oracle"], sandbox: "kubernetes", repeats: 2 });
    const stopWith = async (signal) => {
      const { command } = running(grid.run([], env));
      await vi.waitFor(async () => expect(await space.list("pods")).toHaveLength(2), SOON);
      command.kill(signal);
      return (await command).exitCode;
    };
    expect(await stopWith("SIGINT")).toBe(130);
    expect(await space.list("pods,jobs")).toEqual([]);

    await stopWith("SIGKILL");
    const [{ metadata }] = await space.list("jobs");
    // As if the lease's minutes had passed.
    await kubectl(["patch", "job", metadata.name, "-n", "left", "-p", '{"spec":{"activeDeadlineSeconds":1}}']);
    await vi.waitFor(async () => expect(await space.list("pods,jobs")).toHaveLength(2), SOON);
    const { stdout } = await harnessgrid(["clean", "-e", "kubernetes", "--json"], { env });
    expect(JSON.parse(stdout).items.filter(({ kind }) => kind === "pod")).toMatchObject([{ action: "removed" }]);
    expect(await space.list("pods,jobs")).toEqual([]);
  });

  test("a pod that gets no node or no image is a fault of the sandbox", async () => {
    const space = await namespaceOf("unpulled");
    const attemptWith = async (env, meanwhile = async () => {}) => {
      const grid = project({ harnesses: ["oracle"], sandbox: "kubernetes", retries: 0 });
      await Promise.all([grid.run([], env), meanwhile()]);
      return (await grid.sql("select label || ': ' || detail as what from attempts"))[0].what;
    };
    const spoilImage = async () => {
      const [pod] = await vi.waitUntil(() => space.list("pods").then((pods) => pods.length > 0 && pods), SOON);
      const { name } = pod.metadata;
      await kubectl(["set", "image", "-n", "unpulled", `pod/${name}`, `main=${pod.spec.containers[0].image}-gone`]);
      await kubectl(["label", "node", "node", "pool=late", "--overwrite"]);
    };
    onTestFinished(() => kubectl(["label", "node", "node", "pool-"]).then(() => {}));
    const [unplaced, unpulled] = await Promise.all([
      attemptWith(settings({ node_selector: { pool: "none" }, pending_sec: 2 })),
      attemptWith(space.env({ node_selector: { pool: "late" } }), spoilImage),
    ]);
    expect(unplaced).toMatch(/^sandbox: the pod did not start within pending_sec \(2\)/);
    expect(unpulled).toMatch(/^sandbox: the node cannot pull an image: .*not found/);
  });

  test("refuses a policy that it could not enforce, and doctor tries the cluster", async () => {
    const space = await namespaceOf("baseline", { "pod-security.kubernetes.io/enforce": "baseline" });
    const open = { ...task("open"), "tasks/open/task.toml": "" };
    const { dir } = project({ harnesses: ["oracle"], sandbox: "kubernetes" }, { ...task("closed"), ...open });
    const unfenced = space.env({ allow: ["pod-network"] });
    const [plan, allowed, denied, doctor] = await Promise.all([
      harnessgrid(["plan", "grid.yaml"], { cwd: dir, env: space.env() }),
      harnessgrid(["plan", "grid.yaml"], { cwd: dir, env: unfenced }),
      harnessgrid(["plan", "grid.yaml"], { cwd: dir, env: settings({ namespace: "default" }) }),
      harnessgrid(["doctor", "-e", "kubernetes", "--json"], { cwd: dir, env: unfenced }),
    ]);
    expect(plan.stderr).toMatch(/2 of 2 tasks cannot run.*open .*it cannot be kept from other trials/s);
    expect(allowed.stderr).toMatch(/1 of 2 tasks cannot run.*closed .*its network policy cannot be enforced/s);
    expect(denied.stderr).toMatch(/you may not create pods, get pods/);
    // This cluster's network plugin enforces no NetworkPolicy.
    expect(JSON.parse(doctor.stdout).findings.slice(0, 3)).toMatchObject([
      { check: "cluster", status: "ok" },
      { check: "registry", status: "ok" },
      { check: "pods", status: "failed", detail: expect.stringContaining("can reach each other") },
    ]);
  });

  test("spends nothing on a node that would not hold a pod to the cap on processes", async () => {
    const model = await scriptedModel(() => ({ text: "Done." }));
    const caps = { processes: 150 };
    const grid = project({ models: [model.spec], sandbox: "kubernetes", caps, repeats: 3, concurrency: 1 });
    await grid.run([], settings());
    expect(await grid.sql("select label, detail from attempts")).toEqual(
      Array(3).fill({ label: "setup", detail: expect.stringContaining("podPidsLimit to 150 or less") }),
    );
    expect(model.requests).toEqual([]);
  });

  test("a pod in which the node can start no command is not taken for a lost node", async () => {
    const cluster = await openCluster();
    const { arch, registry } = await openBuilder(cluster);
    const { reference } = await registry.keeper([], environmentOf());
    // A pod at its limit of processes is refused in the same way, but only when runc loses a race.
    const command = ["sh", "-c", "rm /bin/true; exec sleep 999"];
    const pod = new Pod(cluster);
    onTestFinished(() => pod.remove());
    await pod.start(bareSpec(cluster.settings, arch, [{ ...bareKeeper(reference, "open"), command }]), undefined);
    await vi.waitUntil(async () => (await (await pod.open(KEEPER, ["true"])).ended) !== 0, SOON);
    expect(await pod.answers(KEEPER)).toBe(true);
  });

  test("copies a harness to a node's cache once, and shows it read-only", async () => {
    vi.stubEnv("HARNESSGRID_CLUSTER", settings({ node_cache: scratch() }).HARNESSGRID_CLUSTER);
    onTestFinished(() => void vi.unstubAllEnvs());
    const mounts = [{ source: scratch({ file: "content" }), target: "/opt/harnessgrid/it's $(x)" }];
    const look = async () => {
      const sandbox = await start("kubernetes", environmentOf(), mounts);
      return text(sandbox, "cd /opt/harnessgrid/*; cat file; stat -c ' %i' file; touch new");
    };
    const first = await look();
    expect(first).toMatch(/^content \d+\n.*Read-only/);
    expect(await look()).toBe(first);
  });

  test("the cluster accepts the shipped manifests", async () => {
    const applied = await kubectl(["apply", "--dry-run=server", "-f", "examples/kubernetes", "-o", "name"]);
    expect(applied.split("\n")).toEqual(expect.arrayContaining(["job.batch/harnessgrid-run"]));
  });

  test("runs sidecars in order, under their names and the task's policy", async () => {
    const server = "require('http').createServer((_, reply) => reply.end(process.env.WORD)).listen(8000)";
    const files = {
      [COMPOSE]: stringify({
        services: {
          main: {
            volumes: ["shared:/shared", "./data:/data", "./data/seed:/etc/seed:ro"],
            depends_on: { my_api: { condition: "service_healthy" } },
          },
          seed: { build: "seed", volumes: ["shared:/shared"] },
          my_api: {
            image: "node:20-bookworm-slim",
            command: ["node", "-e", server],
            user: "4321",
            environment: { WORD: "$PASSED" },
            volumes: ["./data:/data:ro"],
            depends_on: { seed: { condition: "service_completed_successfully" } },
            healthcheck: { test: ["CMD", "bash", "-c", ": </dev/tcp/127.0.0.1/8000"], interval: "1m30s" },
          },
        },
        volumes: { shared: {} },
      }),
      "data/seed": "seed",
      "seed/Dockerfile": `FROM ${BASE_IMAGE}\nRUN mkdir /shared && touch /shared/built\nCMD touch /shared/ran`,
    };
    const grants = { access: [], variables: { PASSED: "it's $(passed)" } };
    const sandbox = await start("kubernetes", environmentOf({ files, grants }));
    const api = sandbox.service("my_api");
    const call = "exec 3<>/dev/tcp/my_api/8000; printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3; tail -n 1 <&3";
    expect(await text(sandbox, `ls /shared; cat /etc/seed; echo changed >/data/seed; ${call}`)).toBe(
      "built\nran\nseedit's $(passed)",
    );
    expect(await kubectl(["get", "pods", "-o", "json"])).not.toContain("(passed)");
    expect(await text(api, "id -u; cat /data/seed; /bin/bash -c ': </dev/tcp/10.88.0.1/9'")).toMatch(
      /^4321\nchanged\n.*unreachable/s,
    );
    await sandbox.stopMain();
    await expect(sandbox.exec("true")).rejects.toThrow(SandboxError);
    expect(await api.exec("mkdir /out; echo a >/out/a; exit 3", { user: "0" })).toMatchObject({ exitCode: 3 });
    expect((await api.downloadPath("/out")).entries.map(({ path }) => path)).toEqual(["/out", "/out/a"]);
    expect(await api.downloadPath("/missing")).toEqual({ entries: [], skipped: [] });
  });

  test("names a sidecar that fails, and what a pod cannot have", async () => {
    const withServices = (services, more = {}) =>
      environmentOf({ files: { [COMPOSE]: stringify({ services }) }, ...more });
    const db = { image: BASE_IMAGE, expose: [80] };
    const grants = { access: ["privileged"], variables: {} };
    expect(
      await refusalsOf("kubernetes", [
        withServices({ db: { ...db, privileged: true, ulimits: { nofile: 9 } }, other: db }, { grants }),
        environmentOf({ gpus: { count: 1, types: ["H100"] } }),
      ]),
    ).toEqual([
      expect.stringMatching(/cannot: services.db.privileged; services.db.ulimits; port 80 on both db and other$/),
      expect.stringMatching(/needs a GPU of type H100/),
    ]);
    const failing = withServices({
      main: { depends_on: { db: { condition: "service_healthy" } } },
      db: { ...db, command: ["bash", "-c", "echo no disk; exit 4"], healthcheck: { test: "false" } },
    });
    await expect(start("kubernetes", failing)).rejects.toThrow(/db exited with status 4\ndb: no disk/);
  });
});
