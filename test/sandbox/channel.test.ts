import { expect, test } from "vitest";
import { environmentOf, start, text } from "./environment.ts";

const lastPid = async (sandbox) => Number(await text(sandbox, "echo $$"));

test("jobs whose output has to wait its turn are not taken for lost", async () => {
  const sandbox = await start("local", environmentOf());
  const server = sandbox.spawn("cat", {}, () => {});
  // It takes the turn on the channel for more than two heartbeats, as a flood or a starved machine would.
  const holder = sandbox.exec("read -n 1 </proc/1/fd/10; touch /tmp/held; sleep 5; printf . >/proc/1/fd/10");
  const command = (index) => `until [[ -e /tmp/held ]]; do sleep 0.05; done; seq ${index} 5000; exit ${index}`;
  const jobs = await Promise.all(Array.from({ length: 12 }, (_, index) => sandbox.exec(command(index))));
  expect(jobs.map(({ exitCode, output }) => [exitCode, output.toString().split("\n").length])).toEqual(
    jobs.map((_, index) => [index, 5002 - index]),
  );
  server.endInput();
  expect([(await holder).exitCode, await server.exited]).toEqual([0, 0]);
});

test("short lines to and from a running job start no process", async () => {
  const sandbox = await start("local", environmentOf());
  let [heard, onLine] = ["", () => {}];
  const echo = sandbox.spawn("cat", {}, (chunk) => {
    heard += chunk;
    if (heard.endsWith("\n")) onLine();
  });
  const say = (line) =>
    new Promise((resolve) => {
      onLine = resolve;
      echo.write(line);
    });
  await say("start\n");
  const first = await lastPid(sandbox);
  const second = await lastPid(sandbox);
  const lines = Array.from({ length: 50 }, (_, index) => `\\ é %s\x01 ${index}\n`);
  for (const line of lines) await say(line);
  expect([heard, (await lastPid(sandbox)) - second]).toEqual([`start\n${lines.join("")}`, second - first]);
});
