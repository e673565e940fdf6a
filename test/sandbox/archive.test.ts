import { mkdirSync } from "node:fs";
import { join, posix } from "node:path";
import { Readable } from "node:stream";
import { execaSync } from "execa";
import fc from "fast-check";
import { Header } from "tar/header";
import { expect, test } from "vitest";
import { readArchive } from "../../sandbox/archive.ts";
import { tarOf } from "../../sandbox/tar.ts";
import { SandboxError, TooLargeError } from "../../sandbox/types.ts";
import { scratch } from "../support/cli.ts";

const folder = { type: "directory", path: "out", mode: 0o755 };
const read = (chunks, exclude = []) => readArchive(Readable.from(chunks), "/app/out", exclude);

test("whatever an archive claims, every entry and link stays inside the folder and none lies behind a link", async () => {
  const path = fc
    .array(fc.constantFrom("out", "a", "b", "..", ".", ""), { minLength: 1, maxLength: 4 })
    .map((it) => it.join("/").replace(/^\/*$/, "."));
  const place = fc.oneof(
    path,
    path.map((it) => `out/${it}`),
  );
  const entry = fc.record({ type: fc.constantFrom("file", "directory", "link"), path: place, target: path });
  const staysInside = async (claims) => {
    const { entries } = await read(
      tarOf([folder, ...claims.map((it) => ({ ...it, mode: 0o4755, content: Buffer.alloc(0) }))]),
    );
    const types = new Map(entries.map(({ path, type }) => [path, type]));
    for (const { path, target, mode } of entries.slice(1)) {
      expect(types.get(posix.dirname(path))).toBe("directory");
      expect(`${posix.resolve(posix.dirname(path), target ?? ".")}/`).toMatch(/^\/app\/out\//);
      expect(mode ?? 0o755).toBe(0o755);
    }
  };
  await fc.assert(fc.asyncProperty(fc.array(entry, { maxLength: 8 }), staysInside), { seed: 1, numRuns: 300 });
});

test("a download is whole or is an error", async () => {
  const huge = Buffer.alloc(512);
  new Header({ path: "out/huge", type: "File", size: 2 ** 31, mode: 0o644 }).encode(huge);
  const [start, file] = tarOf([folder, { type: "file", path: "out/a", mode: 0o644, content: Buffer.alloc(2000, 1) }]);
  await expect(read([start, huge])).rejects.toThrow(TooLargeError);
  await expect(read([start, file.subarray(0, 1024)])).rejects.toThrow(SandboxError);
});

test("patterns leave out what tar's own --exclude does", async () => {
  const files = [
    "a.tmp",
    ".b.tmp",
    "keep",
    "cache/x",
    "src/cache/y",
    "src/a.py",
    "src/deep/b.py",
    "c(1)+",
    "x{a,b}",
    "f1",
    "fa",
  ];
  const dir = scratch(Object.fromEntries(files.map((path) => [`out/${path}`, ""])));
  mkdirSync(join(dir, "out/empty"));
  const whole = execaSync("tar", ["-cf", "-", "-C", dir, "out"], {
    encoding: "buffer",
    stripFinalNewline: false,
  }).stdout;
  const patterns = [
    "*.tmp",
    "cache",
    "./cache",
    "cache/",
    "src/*.py",
    "src/cache",
    "**/b.py",
    "c(1)+",
    "x{a,b}",
    "f[0-9]",
    "f[!0-9]",
    "?eep",
    "[z-a]",
    "ache",
  ];
  for (const pattern of patterns) {
    const listed = execaSync("tar", ["-cvf", "/dev/null", `--exclude=${pattern}`, "-C", join(dir, "out"), "."], {
      lines: true,
    });
    const { entries } = await read([Buffer.from(whole)], [pattern]);
    expect(entries.map(({ path }) => path).sort(), pattern).toEqual(
      listed.stdout.map((name) => posix.resolve("/app/out", name)).sort(),
    );
  }
});
