import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, utimesSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { InputError } from "../../support/errors.ts";
import { findEntries, findTasks } from "../../tasks/find.ts";
import { selectTasks } from "../../tasks/select.ts";
import { gitSourceOf, NAMED_SUITES, nameOfSource } from "../../tasks/suites/source.ts";
import { filesUnder, harnessgrid, scratch } from "../support/cli.ts";
import { task } from "../support/grids.ts";
import { hasSharedData, SHARED_DATA } from "../support/needs.ts";
import { repository } from "./git-repository.ts";
import { taskFiles } from "./task-folder.ts";

afterEach(() => vi.unstubAllEnvs());

function upstream() {
  const dir = scratch();
  const env = { HARNESSGRID_CACHE: join(dir, "cache") };
  vi.stubEnv("HARNESSGRID_CACHE", env.HARNESSGRID_CACHE);
  return { ...repository(join(dir, "suite")), home: dir, env };
}

const mirrored = (mirror, url) => ({
  GIT_CONFIG_COUNT: "1",
  GIT_CONFIG_KEY_0: `url.${mirror}.insteadOf`,
  GIT_CONFIG_VALUE_0: url,
});

describe("sources", () => {
  test.each([
    ["https://host/a/b.git", "https://host/a/b.git#HEAD"],
    ["git+https://me:p@ss@host/a/b#v1.0:./x/y/", "https://host/a/b#v1.0:x/y"],
    ["HTTPS://token@host:8443/a/b#:x", "https://host:8443/a/b#HEAD:x"],
    ["https://host/a/b/tree/main/x/y", "https://host/a/b#main:x/y"],
    ["https://host/a/c/b/-/tree/v2", "https://host/a/c/b#v2"],
    ["https://host/a/b.git@release/2:x", "https://host/a/b.git#release/2:x"],
    ["ssh://git:secret@host/a/b#main", "ssh://git@host/a/b#main"],
    ["git@host:a/b.git#main:x", "git@host:a/b.git#main:x"],
    ["Deep-SWE", "deep-swe@1.1"],
    ["./deep-swe", undefined],
    ["starter", undefined],
  ])("%s is %s", (text, source) => expect(gitSourceOf(text, "/")?.source).toBe(source));

  test.each([
    ["ext::sh -c true", "A git URL starts with"],
    ["ftp://host/a", "A git URL starts with"],
    ["ssh://-oProxyCommand=true/a", "needs a host"],
    ["https://me:pa#ss@host/a", "write"],
    ["https://host/a?token=1", 'cannot hold a "?"'],
    ["https://host/a#--upload-pack=true", "is not a branch"],
    ["https://host/a#main:../x", "is not a folder inside"],
    ["terminal-bench", "terminal-bench@2.0 or terminal-bench@2.1"],
    ["terminal-bench@9", "needs a known version"],
  ])("%s is refused", (text, message) => expect(() => gitSourceOf(text, "/")).toThrow(message));

  test("a name is a commit of its makers' repository, unless a folder has that name", () => {
    for (const name of Object.keys(NAMED_SUITES)) expect(gitSourceOf(name, "/").ref).toMatch(/^[\da-f]{40}$/);
    expect(gitSourceOf("deep-swe", scratch({ "deep-swe/x": "" }))).toBeUndefined();
    expect(["terminal-bench@2.1", "https://t@host/a/b.git#v1:x"].map(nameOfSource)).toEqual([
      "terminal-bench@2.1",
      "b",
    ]);
  });

  test("whatever follows it, a password is in no source and no error, and no ref is an option", async () => {
    const piece = fc.constantFrom(..."/#:@?-. \n", "host", "tree", ".git", "..", "a");
    const tail = fc.array(piece, { maxLength: 10 }).map((parts) => parts.join(""));
    const property = fc.property(tail, (rest) => {
      try {
        const { address, ...shown } = gitSourceOf(`https://me:SECRET@host/${rest}`, "/");
        expect(JSON.stringify(shown)).not.toContain("SECRET");
        expect(shown.ref).not.toMatch(/^-/);
        expect(shown.folder.split("/")).not.toContain("..");
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        expect(error.message).not.toContain("SECRET");
      }
    });
    await fc.assert(property, { seed: 7, numRuns: 2000 });
  });
});

describe("fetching", () => {
  test("a run records its commit and no credential, and resumes on it after the branch has moved", async () => {
    const { commit, url, home, env } = upstream();
    const first = commit("One", task("one"));
    const typed = "https://me:SECRET@suites.invalid/a/b.git";
    const options = { cwd: home, env: { ...env, ...mirrored(url, typed) } };
    const flags = ["-p", `${typed}#main:tasks`, "-a", "oracle", "-e", "local"];
    const started = await harnessgrid(["run", ...flags], options);
    const second = commit("Two", { ...task("one", { solve: "true" }), ...task("two") });
    const resumed = await harnessgrid(["run", ...flags, "-k", "2", "--json"], options);
    const planned = await harnessgrid(["plan", ...flags, "--json"], options);

    expect([started.exitCode, resumed.exitCode], resumed.stderr).toEqual([0, 0]);
    expect(JSON.parse(resumed.stdout).cells).toMatchObject([{ planned: 2, passed: 2 }]);
    const { tasks } = JSON.parse(readFileSync(join(home, "runs/b/run.json"), "utf8"));
    expect(tasks).toEqual({ one: expect.objectContaining({ suite: expect.objectContaining({ commit: first }) }) });
    expect(JSON.parse(planned.stdout)).toMatchObject({ tasks: ["one", "two"], suites: [{ commit: second }] });
    const written = [...filesUnder(join(home, "runs")), ...filesUnder(env.HARNESSGRID_CACHE), started.stderr];
    expect(written.join()).not.toContain("SECRET");
  });

  test("a server's refusal is reported without the credential", async () => {
    const server = createServer((_, response) => response.writeHead(404).end());
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => server.close());
    const host = `127.0.0.1:${server.address().port}`;
    const { exitCode, stderr } = await harnessgrid(["tasks", "list", `http://SECRET@${host}/a.git`], {
      env: upstream().env,
    });
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(`http://${host}/a.git cannot be fetched`)]);
    expect(stderr).not.toContain("SECRET");
  });

  test("a tag, a branch and a commit are fetched once, and work with the remote gone", () => {
    const { commit, git, url, dir } = upstream();
    const first = commit("One", task("one"));
    git("tag", "-a", "v1", "-m", "v1");
    commit("Two", task("two"));
    const names = () => ["v1", "main", first].map((ref) => findTasks(`${url}#${ref}:tasks`, "/").map((it) => it.name));
    expect(names()).toEqual([["one"], ["one", "two"], ["one"]]);
    expect(findTasks(`${url}#v1:tasks/one`, "/")).toMatchObject([{ name: "one", suite: { commit: first } }]);
    expect(() => findTasks(`${url}#v2`, "/")).toThrow('has no branch or tag "v2"');
    expect(() => findTasks(`${url}#${first.slice(0, 8)}`, "/")).toThrow("all its 40 digits");
    expect(() => findTasks(`${url}#v1:task`, "/")).toThrow('has no folder "task"');
    expect(() => findTasks(url, "/")).toThrow("#REF:tasks");
    renameSync(dir, `${dir}-gone`);
    expect(names()).toEqual([["one"], ["one", "two"], ["one"]]);
  });

  test("two runners at once get the same tasks, and an interrupted fetch is cleared away", async () => {
    const { commit, url, env } = upstream();
    commit("One", task("one"));
    const list = () => harnessgrid(["tasks", "list", `${url}#main:tasks`, "--json"], { env });
    const [a, b] = await Promise.all([list(), list()]);
    expect([a.exitCode, b.exitCode, a.stdout]).toEqual([0, 0, b.stdout]);
    const home = join(JSON.parse(a.stdout)[0].dir, "../../../..");
    mkdirSync(join(home, "partial-left/suite/files"), { recursive: true });
    utimesSync(join(home, "partial-left"), 0, 0);
    commit("Two", task("two"));
    expect(findTasks(`${url}#main:tasks`, "/")).toHaveLength(2);
    expect(readdirSync(home).filter((name) => name.startsWith("partial"))).toEqual([]);
  });

  test("files come as committed, no filter runs, and what is only pointed to is refused by name", () => {
    const { commit, git, url, home, dir } = upstream();
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 12345\n`;
    const first = commit("One", {
      ".gitattributes": "* text eol=crlf filter=spy\ntests export-ignore\n",
      ...{
        ...taskFiles({}, "plain/"),
        ...taskFiles({ "environment/big.bin": pointer }, "lfs/"),
        ...taskFiles({}, "sub/"),
      },
    });
    git("update-index", "--add", "--cacheinfo", `160000,${first},sub/environment/lib`);
    git("commit", "-m", "Submodule");
    const settings = {
      GIT_CONFIG_COUNT: "1",
      GIT_CONFIG_KEY_0: "filter.spy.smudge",
      GIT_CONFIG_VALUE_0: `tee ${home}/ran`,
    };
    for (const [name, value] of Object.entries({ ...settings, GIT_DIR: join(dir, ".git") })) vi.stubEnv(name, value);
    const tasks = findTasks(url, "/");
    expect(tasks.map((it) => it.unsupported)).toEqual([
      ["a Git LFS file (environment/big.bin)"],
      [],
      ["a submodule (environment/lib)"],
    ]);
    expect(readFileSync(join(tasks[1].dir, "instruction.md"), "utf8")).toBe("Say hello.\n");
    expect(existsSync(join(home, "ran"))).toBe(false);

    symlinkSync(scratch(taskFiles()), join(dir, "private"));
    commit("Link");
    expect(() => findTasks(url, "/")).toThrow("private is a link out of the suite");
  });
});

describe("filters", () => {
  const files = {
    ...taskFiles({ "task.toml": '[task]\nname = "org/a"\nkeywords = ["git"]\n[metadata]\ndifficulty = "Easy"' }, "a/"),
    ...taskFiles({ "task.toml": '\uFEFF[metadata]\r\ntags = "Git, sql"\r\ndifficulty = "hard"\r\n' }, "b/"),
    ...taskFiles({ "task.toml": '[metadata]\ntags = ["slow"]\ncategory = "sql"\ndifficulty = 3' }, "c/"),
  };
  const select = (entries, filters) => selectTasks(entries, filters, (key) => key).map(({ name }) => name);

  test("values of one key add up, keys narrow, and a value that matches nothing is an error", () => {
    const entries = findEntries(".", scratch(files));
    expect(select(entries, { tags: ["GIT"] })).toEqual(["b", "org/a"]);
    expect(select(entries, { tags: ["sql"], exclude_tags: ["slow"] })).toEqual(["b"]);
    expect(select(entries, { difficulty: ["easy", "3"], exclude: ["c"] })).toEqual(["org/a"]);
    expect(() => select(entries, { tags: ["gti"] })).toThrow('tags: "gti" matches no task. Did you mean "git"?');
    expect(() => select(entries, { tags: ["slow"], difficulty: ["easy"] })).toThrow("every task is excluded");
  });

  test("a sample ignores order, grows by adding, and changes with the seed", () => {
    const entries = Array.from({ length: 89 }, (_, index) => ({ name: `t${index}` }));
    const ten = select(entries, { sample: 10, seed: 1 });
    expect(ten).toHaveLength(10);
    expect(select(entries.toReversed(), { sample: 10, seed: 1 })).toEqual(ten.toReversed());
    expect(select(entries, { sample: 20, seed: 1 })).toEqual(expect.arrayContaining(ten));
    expect(select(entries, { sample: 10, seed: 2 })).not.toEqual(ten);
  });

  test("a grid, its plan and its list agree", async () => {
    const grid =
      "tasks: [suite]\nharnesses: [nop]\nsandbox: local\ntags: [git, sql]\ndifficulty: [hard, 3]\nsample: 1\n";
    const suite = Object.fromEntries(Object.entries(files).map(([path, content]) => [`suite/${path}`, content]));
    const cwd = scratch({ ...suite, "grid.yaml": grid });
    const json = async (...args) => JSON.parse((await harnessgrid([...args, "--json"], { cwd })).stdout);
    const listed = await json("tasks", "list", "grid.yaml", "--exclude-tag", "slow");
    expect(listed).toMatchObject([{ name: "b", difficulty: "hard", tags: ["git", "sql"], problems: [] }]);
    expect((await json("plan", "grid.yaml", "--exclude-tag", "slow")).tasks).toEqual(["b"]);
  });

  test.skipIf(!hasSharedData)("every real task.toml is listed, with what its folder lacks", async () => {
    const { exitCode, stdout } = await harnessgrid(["tasks", "list", join(SHARED_DATA, "task-toml"), "--json"]);
    const rows = JSON.parse(stdout);
    expect([exitCode, rows.length]).toEqual([0, 68]);
    const row = rows.find(({ name }) => name === "terminal-bench/regex-log");
    expect(row).toMatchObject({ difficulty: "medium", memory_mb: 2048, agent_timeout_sec: 900, hash: null });
    expect(row.problems[0]).toContain("the task has no");
  });
});
