import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { writeFiles } from "../support/cli.ts";

const IDENTITY = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];

/** A new repository in `dir`, deaf to the machine's own git settings. */
export function repository(dir) {
  mkdirSync(dir, { recursive: true });
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args) =>
    execFileSync("git", [...IDENTITY, ...args], { cwd: dir, env, stdio: "pipe" })
      .toString()
      .trim();
  git("init", "-q", "-b", "main");
  const commit = (message, files = {}) => {
    writeFiles(dir, files);
    git("add", "-A");
    git("commit", "-q", "--allow-empty", "-m", message);
    return git("rev-parse", "HEAD");
  };
  return { dir, git, commit, url: `file://${dir}` };
}
