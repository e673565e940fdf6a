import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync } from "node:fs";
import { createServer } from "node:http";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { quote } from "../../sandbox/quote.ts";
import { SandboxError } from "../../sandbox/types.ts";
import { scratch } from "../support/cli.ts";
import { hasOwnAddress, OWN_ADDRESS, SANDBOXES } from "../support/sandboxes.ts";
import { environmentOf, start as startOn, text } from "./environment.ts";
import { CLUSTERS } from "./kubernetes-cluster.ts";
import { NODE } from "./world.ts";

describe.each([...SANDBOXES, ...CLUSTERS])("%s", (name) => {
  const start = (settings = {}, mounts = []) => startOn(name, environmentOf(settings), mounts);

  // Starting a pod costs more than most of these tests, so those that damage nothing take turns in one sandbox.
  let plain = null;
  afterAll(async () => (await plain)?.close());
  async function shared() {
    plain ??= startOn(name, environmentOf(), [], () => {});
    const sandbox = await plain;
    await sandbox.exec("rm -rf /tmp/*");
    onTestFinished(() => sandbox.killAll());
    return sandbox;
  }

  async function serve(host) {
    const server = createServer((_, response) => response.end("reached")).listen(0, host);
    await once(server, "listening");
    onTestFinished(() => server.close());
    return server.address().port;
  }

  /** Fetches as tools do: through the proxy if the environment names one. */
  const httpGet = (host, port) => `
    address=\${http_proxy:-${host}:${port}}; address=\${address#http://}
    exec 3<>/dev/tcp/\${address%:*}/\${address#*:} || exit
    printf 'GET http://${host}:${port}/ HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3`;

  test("gives a command's status and both streams in order", async () => {
    const sandbox = await shared();
    const result = await sandbox.exec("echo out; echo err >/dev/stderr; printf end; exit 7");
    expect([result.exitCode, result.output.toString()]).toEqual([7, "out\nerr\nend"]);

    // The second of each needs a shell of its own, and the first is given none.
    for (const command of [
      "exec env",
      `exec ${quote("echo", "it's $HOME")} 2>&1`,
      "exec grep -e SigIgn -e SigBlk /proc/self/status",
    ]) {
      const linesOf = async (script) => (await text(sandbox, script)).split("\n").sort();
      expect(await linesOf(command)).toEqual(await linesOf(`:; ${command}`));
    }
    expect(await text(sandbox, "ulimit -Su")).not.toBe("256\n");
  });

  test("follows the Dockerfile's work directory, variables and copies", async () => {
    const sandbox = await start({
      dockerfile: `ENV A=1 B="two words"\nENV C=$A-x LC_ALL=C.UTF-8\nWORKDIR /app\nCOPY src/ lib\nCOPY *.txt ./\nCOPY a.txt /srv/renamed\nCOPY ["a.txt", "/tmp"]`,
      files: { "src/deep/x.js": "x", "a.txt": "a", "b.txt": "b" },
      env: { D: "it's\n$HOME" },
    });
    expect(await text(sandbox, `pwd; printf '%s|' "$A" "$B" "$C" "$D" "$LC_ALL" "$HOME"`)).toBe(
      "/app\n1|two words|1-x|it's\n$HOME|C.UTF-8|/root|",
    );
    expect(await text(sandbox, "find /app /srv /tmp -type f | sort")).toBe(
      "/app/a.txt\n/app/b.txt\n/app/lib/deep/x.js\n/srv/renamed\n/tmp/a.txt\n",
    );
    expect(await text(sandbox, "pwd; echo $E", { cwd: "/srv", env: { E: "e" } })).toBe("/srv\ne\n");
  });

  test("copies nothing that .dockerignore names, at any depth", async () => {
    const long = `d/${"long".repeat(60)}/é.txt`;
    const files = { ".dockerignore": "\ufeffDockerfile\r\n.*\r\nd/answer\r\n**/*.key\r\n!d/e/open.key\r\n" };
    for (const path of ["d/answer", "d/e/secret.key", "d/e/open.key", long]) files[path] = "x";
    const sandbox = await start({ dockerfile: "COPY . /app", files });
    expect(await text(sandbox, "find /app -type f | sort")).toBe(`/app/d/e/open.key\n/app/${long}\n`);
  });

  test("makes the task's own work directory, and runs on when it is removed", async () => {
    const sandbox = await start({ workdir: "/custom dir" });
    expect(await text(sandbox, 'pwd; rmdir "$PWD"')).toBe("/custom dir\n");
    expect(await text(sandbox, "pwd")).toBe("/\n");
  });

  test("carries any bytes both ways, for several commands at once", async () => {
    const sandbox = await shared();
    const inputs = [0, 1, 70_000, 1_500_000].map((size) => randomBytes(size));
    const results = await Promise.all(inputs.map((stdin) => sandbox.exec("cat", { stdin, maxOutputBytes: 2 ** 21 })));
    expect(results.map(({ output }, index) => output.equals(inputs[index]))).toEqual([true, true, true, true]);
  });

  test("uploads and downloads files whatever their names, and follows no link", async () => {
    const sandbox = await shared();
    const content = randomBytes(600_000);
    const name = '-it\'s $(a) "é"\n中.bin';
    await sandbox.upload([
      { type: "file", path: `/data/deep/${name}`, mode: 0o750, content },
      { type: "file", path: "/data/.empty", mode: 0o644, content: Buffer.alloc(0) },
      { type: "link", path: "/data/link", target: "/etc/passwd" },
      { type: "link", path: "/data/folder", target: "/etc" },
    ]);
    expect(await text(sandbox, `mkfifo /data/fifo; stat -c %a ${quote(`/data/deep/${name}`)}`)).toBe("750\n");
    const files = await sandbox.download("/data");
    expect([...files.keys()]).toEqual([".empty", `deep/${name}`]);
    expect(files.get(`deep/${name}`).equals(content)).toBe(true);
    expect((await sandbox.download("/missing")).size).toBe(0);
    expect((await sandbox.download("/data/folder")).size).toBe(0);

    await sandbox.exec(`cd /data; mkdir -m 700 empty; mkdir -p cache/x; ln .empty hard; ln -s /data/deep absolute
      ln -s . self; ln -s self/.. sly; ln -s loop loop`);
    const { entries, skipped } = await sandbox.downloadPath("/data/", ["cache"]);
    const described = entries.map((entry) => `${entry.path} ${entry.target ?? entry.mode.toString(8)}`);
    expect(described.sort()).toEqual([
      ...["/data 755", "/data/.empty 644", "/data/absolute deep", "/data/deep 755", `/data/deep/${name} 750`],
      ...["/data/empty 700", "/data/hard 644", "/data/self ."],
    ]);
    expect(skipped.sort()).toEqual(["fifo", "folder", "link", "loop", "sly"].map((it) => `/data/${it}`));
    const [single] = (await sandbox.downloadPath(`/data/deep/${name}`)).entries;
    expect(single.content.equals(content)).toBe(true);
    for (const dir of ["/srv", "/dev/shm"]) {
      await sandbox.exec(`head -c 1500000 /dev/zero >${dir}/large`);
      expect((await sandbox.downloadPath(dir)).entries.map(({ content }) => content?.length)).toEqual([
        undefined,
        1_500_000,
      ]);
    }
    expect(await sandbox.downloadPath("/data/folder")).toEqual({ entries: [], skipped: ["/data/folder"] });
    expect(await sandbox.downloadPath("/missing/x")).toEqual({ entries: [], skipped: [] });
  });

  test("empties a folder, whatever is in it or in its place", async () => {
    const sandbox = await shared();
    const folders = ["touch /x/.a", "touch /x/..a", "ln -s /gone /x/a"].map((it) => `mkdir /x; ${it}`);
    for (const setUp of [...folders, "ln -s /srv /x", "mkfifo /x", ":"]) {
      await sandbox.exec(`rm -rf /x; ${setUp}`);
      await sandbox.emptyFolder("/x", 0o777);
      expect(await text(sandbox, "stat -c %F /x; ls -A /x"), setUp).toBe("directory\n");
    }
  });

  test("keeps the start and end of a long output", async () => {
    const sandbox = await shared();
    const { output, truncated } = await sandbox.exec("seq 1 1000000", { maxOutputBytes: 28 });
    expect([output.toString(), truncated]).toEqual([
      "1\n2\n3\n4\n5\n6\n7\n\n[6888868 bytes left out]\n99999\n1000000\n",
      true,
    ]);
  });

  test("returns while a background process holds the output, and leaves it running", async () => {
    const sandbox = await shared();
    const pid = await text(sandbox, "(while :; do echo noise >&2; sleep 0.01; done) & echo $! >/tmp/pid");
    expect(pid.replaceAll("noise\n", "")).toBe("");
    await sleep(100);
    expect(await text(sandbox, "kill -0 $(</tmp/pid) && echo alive")).toBe("alive\n");
  });

  test("an abort kills the command and keeps its output, even if it never reads its input", async () => {
    const sandbox = await shared();
    const abort = new AbortController();
    const running = sandbox.exec("echo begun; touch /tmp/begun; sleep 100", {
      signal: abort.signal,
      stdin: randomBytes(500_000),
    });
    await sandbox.exec("until [[ -e /tmp/begun ]]; do sleep 0.01; done");
    abort.abort();
    expect(await running).toMatchObject({ exitCode: 137, output: Buffer.from("begun\n") });
  });

  test("commands start with default signal handling and no stray descriptor", async () => {
    const sandbox = await shared();
    sandbox.spawn("cat", {}, () => {});
    expect(await text(sandbox, "grep SigIgn /proc/self/status; ls /proc/$$/fd; :")).toBe(
      "SigIgn:\t0000000000000000\n0\n1\n2\n",
    );
  });

  test("killAll ends processes that left their session, group and environment", async () => {
    const sandbox = await shared();
    const loop = "trap '' TERM HUP; while :; do echo >>/tmp/beat; sleep 0.01; done";
    await sandbox.exec(
      `(setsid env -i /bin/bash -c ${quote(loop)} &>/dev/null &); until [[ -s /tmp/beat ]]; do :; done`,
    );
    const held = sandbox.spawn("cat", {}, () => {});
    expect(await sandbox.hasLeftovers()).toBe(true);
    await sandbox.killAll();
    expect(await held.exited).toBe(137);
    expect(await text(sandbox, "rm /tmp/beat; sleep 0.2; ls /tmp")).toBe("");
  });

  test("a leftover cannot pass for one of our helpers, and those are no leftovers", async () => {
    const sandbox = await start({}, [NODE]);
    await sandbox.listen(NODE.target, () => {});
    expect(await sandbox.hasLeftovers()).toBe(false);
    const disguise = "printf harnessgrid >/proc/self/comm; ulimit -x 1000000; exec 3<> <(:)";
    await sandbox.exec(`(${disguise}; : >/tmp/on; read -u 3) &>/dev/null & until [[ -e /tmp/on ]]; do :; done`);
    expect(await sandbox.hasLeftovers()).toBe(true);
  });

  test("what a service command leaves running is no leftover, and outlives killAll", async () => {
    const sandbox = await start();
    const loop = "until [[ -e /tmp/go ]]; do sleep 0.01; done; seq 100000 && touch /tmp/done";
    const { exitCode, output } = await sandbox.exec(`(${loop}) & echo started; exit 3`, { isService: true });
    expect([exitCode, output.toString(), await sandbox.hasLeftovers()]).toEqual([3, "started\n", false]);
    await sandbox.killAll();
    expect(await text(sandbox, "touch /tmp/go; until [[ -e /tmp/done ]]; do sleep 0.01; done; echo on")).toBe("on\n");
  });

  test("looks for leftovers among processes that are ending", async () => {
    const sandbox = await shared();
    await new Promise((begun) => sandbox.spawn("echo; while :; do /bin/true & /bin/true; wait; done", {}, begun));
    for (let round = 0; round < 300; round++) expect(await sandbox.hasLeftovers()).toBe(true);
  });

  test("survives an agent that signals everything it can see", async () => {
    const sandbox = await start();
    expect(
      await text(sandbox, "for signal in INT TERM HUP QUIT KILL USR1 PIPE; do kill -$signal 1; done; echo on"),
    ).toBe("on\n");
    expect((await sandbox.exec("kill 0")).exitCode).toBe(143);
    expect((await sandbox.exec("sleep 0.05; kill -9 -1; sleep 100")).exitCode).toBe(137);
    expect(await text(sandbox, "echo still here")).toBe("still here\n");
  });

  test("a command that stops every process can still be ended", async () => {
    const sandbox = await start();
    const { exitCode } = await sandbox.exec("kill -STOP -1; sleep 100", { signal: AbortSignal.timeout(500) });
    expect(exitCode).toBe(137);
    expect(await text(sandbox, "echo still here")).toBe("still here\n");
  });

  test("shows nothing of the host or of another sandbox", async () => {
    const dir = scratch({ secret: "x" });
    chmodSync(dir, 0o755);
    process.env.HOST_SECRET = "host-secret";
    const [first, second] = await Promise.all([start(), start()]);
    await first.exec("echo x >/tmp/first; sleep 987 &");
    const seen = await text(
      second,
      `ls -d /tmp/* ${quote(dir, process.cwd())} 2>/dev/null; cat /proc/*/{cmdline,environ}`,
    );
    for (const secret of ["/tmp/first", dir, process.cwd(), "sleep\x00987", "host-secret"]) {
      expect(seen).not.toContain(secret);
    }
  });

  test("a mount is read-only, and stays so", async () => {
    const dir = scratch({ "cache dir/file": "content" });
    chmodSync(join(dir, "cache dir"), 0o777);
    const sandbox = await start({}, [{ source: join(dir, "cache dir"), target: "/opt/harnessgrid/x" }]);
    const attempt = "cd /opt/harnessgrid/x; cat file; exec 2>/dev/null; mount -o remount,bind,rw .; touch new";
    expect(await sandbox.exec(attempt)).toMatchObject({ exitCode: 1, output: Buffer.from("content") });
    expect(existsSync(join(dir, "cache dir/new"))).toBe(false);
  });

  test("connections to a port inside reach the host with no network", async () => {
    const sandbox = await start({}, [NODE]);
    const server = createServer(async (request, response) => {
      if (request.url === "/cut") return response.write("partial", () => response.destroy());
      const hash = createHash("sha1");
      for await (const chunk of request) hash.update(chunk);
      response.end(hash.digest("hex") + "x".repeat(2_000_000));
    });
    const port = await sandbox.listen(NODE.target, (connection) => server.emit("connection", connection));
    const client = `
      const post = async (body) => (await fetch("http://127.0.0.1:${port}", { method: "POST", body })).text();
      const replies = await Promise.all([post("a".repeat(3e6)), post("b")]);
      const cut = await fetch("http://127.0.0.1:${port}/cut").then((it) => it.text()).catch(() => "broken");
      console.log(replies.map((it) => it.slice(0, 40) + it.length).join(), cut);`;
    const expected = ["a".repeat(3e6), "b"].map((body) => `${createHash("sha1").update(body).digest("hex")}2000040`);
    expect(await text(sandbox, quote(NODE.target, "--input-type=module", "-e", client))).toBe(`${expected} broken\n`);
  });

  test.each(["no-network", "public"])("%s cannot reach the host's loopback", async (network) => {
    const port = await serve("127.0.0.1");
    const sandbox = await start({ network });
    expect(await text(sandbox, httpGet("127.0.0.1", port))).toMatch(/refused|^$/);
  });

  test.runIf(hasOwnAddress)("only public reaches another address, also after killAll", async () => {
    const port = await serve(OWN_ADDRESS);
    const [open, closed] = await Promise.all([start({ network: "public" }), start()]);
    expect(await text(closed, httpGet(OWN_ADDRESS, port))).toMatch(/unreachable/);
    expect(await text(open, httpGet(OWN_ADDRESS, port))).toMatch(/reached$/);
    await open.killAll();
    expect(await text(open, httpGet(OWN_ADDRESS, port))).toMatch(/reached$/);
  });

  test("a process over the memory limit is killed, and the sandbox lives", async () => {
    const sandbox = await start({ memoryMb: 64 });
    // dd holds one block, so the test cannot take more than that even if the limit fails.
    const hold = (size, seconds) =>
      `exec 2>/dev/null; timeout ${seconds} dd if=/dev/zero bs=${size} count=1 1<> <(:); echo $?`;
    expect(await text(sandbox, hold("200M", 30))).toBe("137\n");
    expect(await text(sandbox, hold("20M", 1.5))).toBe("124\n");
  });

  test.runIf(availableParallelism() > 1)("busy processes share the CPU limit", async () => {
    const sandbox = await start({ cpus: 1 });
    const spin = "timeout 1 bash -c 'while :; do :; done'";
    const percent = await text(sandbox, `TIMEFORMAT=%P; time { ${spin} & ${spin}; wait; }`);
    expect(Number(percent)).toBeLessThan(125);
  });

  test("every call fails once the sandbox is lost", async () => {
    const sandbox = await start();
    const running = expect(sandbox.exec("sleep 100")).rejects.toThrow(SandboxError);
    await sandbox.close();
    await running;
    expect(sandbox.lost.aborted).toBe(true);
    await expect(sandbox.exec("true")).rejects.toThrow(SandboxError);
    await expect(sandbox.download("/logs")).rejects.toThrow(SandboxError);
    await expect(sandbox.downloadPath("/logs")).rejects.toThrow(SandboxError);
  });
});
