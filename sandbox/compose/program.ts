import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { execa } from "execa";
import { SetupError } from "../types.ts";

const OLDEST = [2, 20];

let found: Promise<string> | undefined;

/**
 * The path of Compose itself. Run through `docker`, it would need the user's variables, and could show them to a task.
 */
export function composeProgram(): Promise<string> {
  found ??= find();
  return found;
}

async function pluginPath(): Promise<string | undefined> {
  const format = '{{range .ClientInfo.Plugins}}{{if and (eq .Name "compose") (not .Err)}}{{.Path}}{{end}}{{end}}';
  return (await execa("docker", ["info", "--format", format], { reject: false })).stdout || undefined;
}

async function find(): Promise<string> {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((dir) => resolve(dir, "docker-compose"));
  for (const program of [await pluginPath(), ...onPath]) {
    if (!program || !existsSync(program)) continue;
    const { stdout, failed } = await execa(program, ["version", "--short"], { reject: false });
    // Some distributions build it with no number.
    const [major = Infinity, minor = 0] = stdout.match(/\d+/g)?.map(Number) ?? [];
    if (!failed && (major === OLDEST[0] ? minor >= Number(OLDEST[1]) : major > Number(OLDEST[0]))) return program;
  }
  throw new SetupError(`needs Docker Compose ${OLDEST.join(".")} or later, as a plugin or as docker-compose on PATH`);
}

/** Compose's own words for a failure, without its warnings and its progress. */
export function complaintIn(stderr: string): string {
  const lines = stderr.split("\n").filter((line) => line.trim() && !/^(time=".*level=warning| )/.test(line));
  return lines.slice(-5).join(" ").slice(-1000);
}
