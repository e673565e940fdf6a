import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openSandboxProvider } from "../../sandbox/index.ts";
import { harnessgrid } from "../support/cli.ts";
import { project, task } from "../support/grids.ts";
import { processesWith } from "../survival/support.ts";
import { environmentOf, text } from "./environment.ts";

const provider = await openSandboxProvider(["local"], ["/usr/share"]);

test.each([
  [{ dockerfile: "WORKDIR /app\nRUN make" }, "line 3 of its Dockerfile needs a build step (RUN)"],
  [{ dockerfile: "USER agent" }, "needs a build step (USER)"],
  [{ dockerfile: "FROM node:20" }, "needs a build step (FROM)"],
  [{ dockerfile: "COPY --from=other /a /b" }, "needs a build step (COPY)"],
  [{ dockerfile: "COPY ../../etc/passwd /a" }, "copies etc/passwd, which is missing"],
  [{ dockerfile: "COPY Dockerfile /usr/local/bin/" }, "writes to /usr/local/bin/Dockerfile"],
  [{ base: "golang:1.22" }, "needs the image golang:1.22"],
  [{ base: "someone/python:3" }, "needs the image someone/python:3"],
  [{ image: "ready:1" }, "needs the prebuilt image ready:1"],
  [{ composeFile: "docker-compose.yaml" }, "it has a compose file (docker-compose.yaml)"],
  [{ gpus: { count: 1, types: [] } }, "it asks for a GPU"],
  [{ links: { Dockerfile: "/etc/passwd" } }, "Dockerfile leads out of the environment's folder"],
  [{ users: ["agent"] }, 'runs as user "agent"'],
  [{ packageInstaller: "tests/test.sh" }, "its tests/test.sh installs packages"],
])("refuses %j and says why", (settings, reason) => {
  expect(provider.refusal(environmentOf(settings))).toContain(reason);
});

test("has the runner's Node, is not the real root, and hides secret folders among the host's programs", async () => {
  const sandbox = await provider.start(environmentOf(), []);
  onTestFinished(() => sandbox.close());
  expect(await text(sandbox, "node -v")).toBe(`${process.version}\n`);
  expect(await text(sandbox, "read inside outside count </proc/self/uid_map; echo $outside")).toBe(
    `${process.getuid() || 65534}\n`,
  );
  expect(readdirSync("/usr/share").length).toBeGreaterThan(0);
  expect(await text(sandbox, "umount /usr/share 2>/dev/null; ls -A /usr/share")).toBe("");
});

test("a task's variables are not in the host's process list", async () => {
  const value = `passed ${process.pid}\n'secret'`;
  const sandbox = await provider.start(environmentOf({ env: { KEY: value } }), []);
  onTestFinished(() => sandbox.close());
  expect(await text(sandbox, 'printf %s "$KEY"')).toBe(value);
  expect(processesWith(`passed ${process.pid}`)).toEqual([]);
});

test("its own name resolves, as in a container", async () => {
  const sandbox = await provider.start(environmentOf(), []);
  onTestFinished(() => sandbox.close());
  expect(await text(sandbox, `node -e "dns.lookup(os.hostname(), (_, it) => console.log(it))"`)).toBe("127.0.0.1\n");
});

test("hides the folder that the command was run from, where a file of keys may lie", async () => {
  const [cwd] = ["/usr/share/doc", "/usr/share/misc"].filter((dir) => existsSync(dir) && readdirSync(dir).length > 0);
  const { dir, runDir, sql } = project({ harnesses: ["nop"] }, task("one", { check: `[[ -z $(ls -A ${cwd}) ]]` }));
  await harnessgrid(["run", join(dir, "grid.yaml"), "-o", runDir], { cwd });
  expect(await sql("SELECT status FROM trials")).toEqual([{ status: "passed" }]);
});
