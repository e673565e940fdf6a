import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test, vi } from "vitest";
import { SandboxError, SetupError } from "../../sandbox/types.ts";
import { harnessgrid, scratch } from "../support/cli.ts";
import { BASE_IMAGE } from "../support/sandboxes.ts";
import { COMPOSE, environmentOf, hasCompose, start, text } from "./environment.ts";

/** The containers, networks and volumes that the engine has for a sandbox. */
async function heldFor(label) {
  const list = (...args) =>
    execa("docker", [...args, "-q", "--filter", `label=harnessgrid.sandbox=${label}`], { lines: true });
  const lists = await Promise.all([list("ps", "-a"), list("network", "ls"), list("volume", "ls")]);
  return lists.map(({ stdout }) => stdout.length);
}

async function labelOf(container) {
  return (await execa("docker", ["inspect", "-f", '{{index .Config.Labels "harnessgrid.sandbox"}}', container.trim()]))
    .stdout;
}

describe.runIf(hasCompose)("a compose file", () => {
  test("lays sidecars, files and settings over main, and leaves nothing behind", async () => {
    const files = {
      [COMPOSE]: `\ufeff
        x-idle: &idle { stop_grace_period: 1h }
        services:
          main:
            command: [sh, -c, "echo $$PWD $$(id -u) >/shared/main; exec sleep infinity"]
            user: "4321"
            working_dir: /srv
            mem_limit: 256m
            environment: { FROM_TASK: overlaid, CORES: "\${CPUS}", PASSED: "\${PASSED}", FILE: "\${DOTENV}", HOME_OF_HOST: "\${HOME:-none}", DOCKER_HOST: }
            volumes: ["shared:/shared", "./data:/data", "./data/seed:/etc/seed:ro"]
            secrets: [token]
            depends_on: { api: { condition: service_healthy } }
            healthcheck: { test: "test -s /shared/main", interval: 100ms, retries: 600 }
          api:
            <<: *idle
            build: { context: api, args: { GREETING: hello } }
            image: ${BASE_IMAGE}-never-tagged
            container_name: backend
            env_file: api/settings.env
            ports: ["8000:8000"]
            volumes: ["shared:/shared", "./data:/data:ro", "\${HOST_VERIFIER_LOGS_PATH}:\${ENV_VERIFIER_LOGS_PATH}"]
            healthcheck: { test: "test -e /shared/ready", interval: 100ms, retries: 600 }
          late:
            image: ${BASE_IMAGE}-never-tagged
            command: [sh, -c, "cat /shared/main >/tmp/seen; exec sleep infinity"]
            volumes: ["shared:/shared"]
            depends_on: { main: { condition: service_healthy } }
        volumes: { shared: { name: fixed-name } }
        secrets: { token: { environment: PASSED } }`.replaceAll("\n", "\r\n"),
      ".env": "DOTENV=dot\r\n",
      "data/seed": "seed",
      "api/Dockerfile": `FROM ${BASE_IMAGE}\nARG GREETING\nRUN echo $GREETING >/greeting\nCOPY . /api\nCMD sleep 0.2; chmod 777 /shared; touch /shared/ready; sleep infinity`,
      "api/settings.env": "SETTING=set\r\n",
      "api/.dockerignore": "*.env",
    };
    const passed = 'a "b" $c \\n\n#d';
    const grants = { access: [], variables: { PASSED: passed } };
    const environment = environmentOf({ files, network: "public", cpus: 1, env: { FROM_TASK: "$own" }, grants });
    const sandbox = await start("docker", environment);
    const api = sandbox.service("api");

    expect(
      await text(
        sandbox,
        'printf "%s|" "$FROM_TASK" $CORES "$PASSED" $FILE $HOME_OF_HOST "$DOCKER_HOST" "$(</run/secrets/token)"',
      ),
    ).toBe(`$own|1|${passed}|dot|none||${passed}|`);
    expect(await text(sandbox, "id -u; pwd; ls /shared; cat /etc/seed; getent hosts api backend | wc -l")).toBe(
      "4321\n/srv\nmain\nready\nseed2\n",
    );
    expect(await text(sandbox.service("late"), "cat /tmp/seen")).toBe("/srv 4321\n");
    expect(await api.exec("cat /greeting; ls -A /api >&2; exit 3")).toMatchObject({ exitCode: 3 });
    expect(
      await text(api, 'cat /greeting; ls /api; echo "$SETTING $X [$FROM_TASK]"; id -u; pwd', {
        user: "1",
        cwd: "/tmp",
        env: { X: "x" },
      }),
    ).toBe("hello\nDockerfile\nset x []\n1\n/tmp\n");
    expect((await api.exec("sleep 100", { signal: AbortSignal.timeout(300) })).exitCode).toBe(137);
    expect(() => sandbox.service("toString")).toThrow(SetupError);

    await sandbox.exec("echo -n changed >/data/seed", { user: "0" });
    expect(await text(api, "cat /data/seed; echo 1 >/logs/verifier/planted", { user: "1" })).toBe("changed");
    expect(
      environment.context
        .find(({ path }) => path === "data/seed")
        .read()
        .toString(),
    ).toBe("seed");
    expect(await text(sandbox, "ls /logs/verifier")).toBe("planted\n");
    await sandbox.emptyFolder("/logs/verifier", 0o777);
    expect(await text(api, "ls /logs/verifier")).toBe("");

    const id = await text(api, "cat /etc/hostname");
    expect((await execa("docker", ["port", id.trim()])).stdout).toBe("");
    expect((await execa("docker", ["images", "-q", `${BASE_IMAGE}-never-tagged`])).stdout).toBe("");
    await sandbox.stopMain();
    await expect(sandbox.exec("true")).rejects.toThrow(SandboxError);
    await api.exec("mkdir -m 750 /out; cd /out; echo a >a; echo b >b.tmp; ln -s a in; ln -s /etc/passwd away");
    expect(await api.downloadPath("/out", ["*.tmp"])).toEqual({
      entries: [
        { type: "directory", path: "/out", mode: 0o750 },
        { type: "file", path: "/out/a", mode: 0o644, content: Buffer.from("a\n") },
        { type: "link", path: "/out/in", target: "a" },
      ],
      skipped: ["/out/away"],
    });
    expect(await api.downloadPath("/missing/x")).toEqual({ entries: [], skipped: [] });

    const label = await labelOf(id);
    expect(await heldFor(label)).toEqual([4, 1, 3]);
    await sandbox.close();
    expect(await heldFor(label)).toEqual([0, 0, 0]);
  });

  test("a sidecar that fails is a fault of the sandbox, in its own words", async () => {
    const files = {
      [COMPOSE]: `
        services:
          main: { depends_on: { db: { condition: service_completed_successfully } } }
          db: { image: "${BASE_IMAGE}", command: [sh, -c, "echo no space >&2; exit 1"] }`,
    };
    const error = await start("docker", environmentOf({ files, image: BASE_IMAGE })).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(SandboxError);
    expect(error.message).toMatch(/services did not start: .*"db".*\ndb: no space$/s);
  });

  test("mounts a host folder that the grid allows, and is removed when the runner is killed", async () => {
    const host = scratch();
    const dir = scratch({
      "grid.yaml": "harnesses: [oracle]\ntasks: [one]\nsandbox: docker\nallow: [host-mounts]",
      "one/task.toml": `[environment]\ndocker_image = "${BASE_IMAGE}"`,
      "one/instruction.md": "Wait.",
      "one/tests/test.sh": "#!/bin/bash\n",
      "one/solution/solve.sh": "#!/bin/bash\ncp /etc/hostname /host/id; sleep 100",
      [`one/environment/${COMPOSE}`]: `
        services:
          main: { volumes: ["${host}:/host", "data:/data"] }
          other: { image: "${BASE_IMAGE}", command: sleep infinity, restart: always }
        volumes: { data: }`,
    });
    const run = harnessgrid(["run", "grid.yaml", "-o", "run"], { cwd: dir });
    const label = await vi.waitFor(() => labelOf(readFileSync(join(host, "id"), "utf8")), {
      timeout: 60_000,
      interval: 200,
    });
    expect(await heldFor(label)).toEqual([2, 1, 1]);
    run.kill("SIGKILL");
    await run;
    await vi.waitFor(async () => expect(await heldFor(label)).toEqual([0, 0, 0]), { timeout: 30_000, interval: 300 });
  });
});
