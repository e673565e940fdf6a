import { once } from "node:events";
import { request } from "node:http";
import { onTestFinished } from "vitest";
import { attemptPath } from "../../results/run-folder.ts";
import { numbered } from "../../results/transcript.ts";
import { harnessgrid, writeFiles } from "../support/cli.ts";

/** Runs `view` until the end of the test. `get` sends its path, after the token, and its headers exactly as given. */
export async function view(...runs) {
  const child = harnessgrid(["view", ...runs, "--port", "0", "--json"]);
  onTestFinished(async () => {
    child.kill();
    await child;
  });
  const [printed] = await Promise.race([
    once(child.stdout, "data"),
    child.then(({ stderr }) => Promise.reject(stderr)),
  ]);
  const { url } = JSON.parse(printed);
  const get = async (path, options = {}) => {
    const [response] = await once(
      request(url, { path: new URL(url).pathname + path.slice(1), ...options }).end(),
      "response",
    );
    const text = Buffer.concat(await response.toArray()).toString();
    return { status: response.statusCode, headers: response.headers, text };
  };
  const api = async (route, query = {}) => {
    const { status, text } = await get(`/api/${route}?${new URLSearchParams(query)}`);
    return status === 200 ? JSON.parse(text) : { status, text };
  };
  return { url, child, get, api };
}

export const jsonl = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/** Gives an attempt a transcript and other files, and returns its folder. */
export function writeAttempt(run, { trial, attempt }, steps, files = {}) {
  const dir = attemptPath(run, trial, attempt);
  writeFiles(dir, { "transcript.jsonl": jsonl(numbered(steps)), ...files });
  return dir;
}
