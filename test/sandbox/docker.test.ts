import { randomUUID } from "node:crypto";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { openSandboxProvider } from "../../sandbox/index.ts";
import { SetupError } from "../../sandbox/types.ts";
import { BASE_IMAGE, hasDocker } from "../support/sandboxes.ts";
import { environmentOf, start as startOn, text } from "./environment.ts";

const start = (environment) => startOn("docker", environment);

const ADD_USER = "RUN groupadd -g 900 extra && useradd -m -u 1234 -U -G extra agent";

describe.runIf(hasDocker)("docker", () => {
  test.each([
    ["setpriv", ADD_USER],
    ["su", `${ADD_USER} && rm /usr/bin/setpriv`],
  ])("runs as the image's user or a named one, through %s", async (_, setUp) => {
    const sandbox = await start(environmentOf({ dockerfile: `${setUp}\nUSER agent`, users: ["root"] }));
    const whoAmI = 'id; echo "$HOME $X" >/dev/stderr';
    expect(await text(sandbox, whoAmI, { env: { X: "x" } })).toBe(
      "uid=1234(agent) gid=1234(agent) groups=1234(agent),900(extra)\n/home/agent x\n",
    );
    expect(await text(sandbox, "id -u; echo $HOME", { user: "root" })).toBe("0\n/root\n");
    await sandbox.exec("setsid sleep 100 &>/dev/null & echo $! >/tmp/pid");
    await sandbox.killAll();
    expect(await text(sandbox, "sleep 0.1; [[ -e /proc/$(</tmp/pid) ]] || echo gone")).toBe("gone\n");
  });

  test("a UID with no account gets what Docker gives it", async () => {
    const sandbox = await start(environmentOf({ users: ["4321"] }));
    expect(await text(sandbox, "id -u; id -g; echo $HOME", { user: "4321" })).toBe("4321\n0\n/\n");
  });

  test("the entrypoint runs with the task's variables, and killAll spares it", async () => {
    const dockerfile = `ENTRYPOINT ["bash", "-c", "echo $$ $GREETING $0 $* >/tmp/service; exec $0 \\"$@\\""]`;
    const sandbox = await start(environmentOf({ dockerfile, env: { GREETING: "hello" } }));
    await sandbox.exec("until [[ -s /tmp/service ]]; do sleep 0.01; done");
    await sandbox.killAll();
    expect(await text(sandbox, "read pid rest </tmp/service; kill -0 $pid && echo $rest")).toBe(
      "hello sh -c sleep infinity\n",
    );
  });

  test("a prebuilt image gets the environment's files in its work directory", async () => {
    const settings = { files: { "data/input.txt": "input" }, workdir: "/w", hasDockerfile: false, image: BASE_IMAGE };
    const sandbox = await start(environmentOf(settings));
    expect(await text(sandbox, "cat /w/data/input.txt")).toBe("input");

    await sandbox.exec("rm /usr/bin/tar");
    expect((await sandbox.downloadPath("/w/data/input.txt")).entries).toMatchObject([
      { content: Buffer.from("input") },
    ]);
  });

  test("a docker_image that is no name is refused before the engine is asked", async () => {
    const provider = await openSandboxProvider(["docker"], []);
    const isRefused = (image) => provider.refusal(environmentOf({ image })) !== undefined;
    expect(["my image", "../containers/x", "a?b", "$IMAGE"].filter(isRefused)).toHaveLength(4);
    expect(["ubuntu", "ghcr.io:443/a-b/c_d:1.0", `a@sha256:${"0".repeat(64)}`].filter(isRefused)).toEqual([]);
  });

  test("an image is built once per content hash, across runners", async () => {
    const environment = environmentOf({ dockerfile: `COPY mark /mark`, files: { mark: randomUUID() } });
    onTestFinished(() => execa("docker", ["rmi", "-f", `harnessgrid-task:${environment.contextHash.slice(-32)}`]));
    const mark = await text(await start(environment), "cat /mark");
    const unbuildable = { ...environment, context: environment.context.filter(({ path }) => path !== "mark") };
    expect(await text(await start(unbuildable), "cat /mark")).toBe(mark);
  });

  test.each([
    [{ dockerfile: "RUN echo the-cause && exit 3" }, /cannot build .*code: 3.*the-cause/s],
    [{ dockerfile: "RUN sleep 30", buildTimeoutMs: 500 }, /build_timeout_sec \(0.5\) ran out/],
    [{ dockerfile: "RUN rm /usr/bin/bash" }, /the image has no bash/],
    [{ image: "Capitals:1" }, /must be lowercase/],
    [{ users: ["ghost"] }, /no user or group "ghost"/],
  ])("%j is a set-up error that names its cause", async (settings, cause) => {
    const error = await start(environmentOf(settings)).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toMatch(cause);
  });
});
