// Every bomb here is bounded by itself, so that a cap that fails costs the machine little.
import { homedir } from "node:os";
import { expect, test } from "vitest";
import { partsOf, textOf } from "../../gateway/protocols/parts.ts";
import { CLUSTER, CLUSTERS } from "../sandbox/kubernetes-cluster.ts";
import { bash, project, REWARD, scriptedModel, task } from "../support/grids.ts";
import { SANDBOXES } from "../support/sandboxes.ts";
import { barrier, files, processesWith, taskOf, withNetwork } from "./support.ts";

const CAPS = { processes: 100, memory_mb: 200, disk_mb: 50 };
/** No node may allow a pod more than the cap, and .ci/with-cluster's allows this many. */
const POD_CAPS = { ...CAPS, processes: 200 };
const ON_CLUSTER = { HARNESSGRID_CLUSTER: CLUSTER };
const DAEMON = `sleep 9${process.pid}`;
const HOG = "dd if=/dev/zero bs=400M count=1 | sleep 8";
const RUNS_ANSWER = { test: `bash /app/done; echo 1 >${REWARD}`, toml: "[verifier]\ntimeout_sec = 10" };

/** By task: the agent's commands, how its one attempt must end, and the task's settings. */
const AGENTS = {
  forks: [
    ["f() { (($1)) && { f $(($1 - 1)) & f $(($1 - 1)) & }; sleep 100; }; f 8"],
    /^failed timeout/,
    { toml: "[agent]\ntimeout_sec = 10" },
  ],
  "holds-every-process": [
    [
      `touch done; perl -e 'exit if fork; for (1..9000) { select $a, $a, $a, 0.005; $p = fork // next; $p or sleep 90, exit; last if ++$n > 300 }'; read -t 4 <> <(:)`,
    ],
    // The verifier races it for the places that the agent's shell frees, and may win.
    /^(failed .*broke its sandbox.*fork|passed$)/,
  ],
  "fills-memory": [[`${HOG}; ((PIPESTATUS[0] == 137)) && touch done`], /^passed/],
  "starves-the-supervisor": [
    [`echo 1000 >/proc/1/oom_score_adj; echo 0 >/proc/self/oom_score_adj; ${HOG}`],
    { local: /^failed/, other: /^failed limit .*ran out of memory/ },
  ],
  "fills-the-disk": [
    ["touch done; head -c 150M /dev/zero >big && sleep 100"],
    { local: /^failed .*No space left/, other: /^failed limit .*wrote more than/ },
  ],
  "prints-a-gigabyte": [["yes | head -c 1G", "touch done"], /^passed/],
  "kills-its-shell": [["kill -9 $$", "kill -9 -1; sleep 100", "touch done"], /^passed/],
  "garbles-the-channel": [
    ["while echo junk >/proc/1/fd/0; do sleep 0.2; done"],
    // There the channel is a socket, which cannot be opened.
    { local: /^failed/, other: /^failed .*broke its sandbox.*lost step/ },
  ],
  "removes-tools": [["touch done; rm -f /bin /usr/bin/chmod"], /^failed .*verifier works in a fresh sandbox/],
  "hangs-the-verifier": [["echo sleep 100 >done"], /^failed .*did not end within 10 s/, RUNS_ANSWER],
  "kills-the-verifier": [["echo 'kill -9 $PPID' >done"], /^failed .*wrote neither/, RUNS_ANSWER],
  "leaves-daemons": [[`(trap '' TERM HUP; setsid ${DAEMON} &>/dev/null &); touch done`], /^passed/],
  behaves: [["sleep 3; touch done"], /^passed/],
};

/** Pods are slow to start, so they get the agents that meet something of Kubernetes' own, unless all are asked for. */
const ON_A_POD = process.env.HARNESSGRID_TEST_ALL_AGENTS ? /./ : /^(holds-every|starves|garbles)/;

const turnsOf = (commands, turn) => (commands[turn] ? bash(commands[turn]) : { text: "Done." });

test("agents harm only their own trial, and earn no retry by it", { timeout: 300_000 }, async () => {
  const model = await scriptedModel((conversation, turn) => turnsOf(AGENTS[taskOf(conversation)]?.[0] ?? [":"], turn));
  const check = async (sandbox) => {
    const isPod = sandbox === "kubernetes";
    const agents = Object.entries(AGENTS).filter(([name]) => !isPod || ON_A_POD.test(name));
    const tasks = files(
      ...agents.map(([name, [, , settings]]) => task(name, settings)),
      isPod ? {} : task("broken-verifier", { test: "exit 1" }),
    );
    const caps = isPod ? POD_CAPS : CAPS;
    const grid = project({ models: [model.spec], sandbox, caps, concurrency: 7, retries: 1 }, tasks);
    const { exitCode, stderr } = await grid.run([], ON_CLUSTER);
    expect(exitCode, stderr).toBe(isPod ? 0 : 3);
    const rows = await grid.sql("SELECT task, concat_ws(' ', status, label, detail) AS ending FROM attempts");
    const endingsOf = (name) => rows.filter((row) => row.task === name).map(({ ending }) => ending);
    for (const [name, [, ending]] of agents) {
      const expected = ending[sandbox] ?? ending.other ?? ending;
      expect.soft(endingsOf(name), `${name} on ${sandbox}`).toEqual([expect.stringMatching(expected)]);
    }
    if (!isPod) expect(endingsOf("broken-verifier")).toEqual(Array(2).fill(expect.stringMatching(/^error verifier/)));
  };
  await Promise.all([...SANDBOXES, ...CLUSTERS].map(check));
  expect(processesWith(DAEMON.replace(" ", "\0"))).toEqual([]);
});

test.each([...SANDBOXES, ...CLUSTERS])(
  "on %s a trial sees neither the host's folders nor another trial",
  async (sandbox) => {
    const serve = `perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(LocalPort => 8123, Listen => 5); fork or sleep 99' &>/dev/null`;
    const knock = (address, seconds) =>
      `timeout ${seconds} bash -c ": </dev/tcp/${address}/8123" 2>/dev/null && echo reached ${address}`;
    const [serving, looked] = [barrier(), barrier()];
    const said = {};
    const model = await scriptedModel(async (conversation, turn) => {
      const name = taskOf(conversation);
      const [result] = partsOf(conversation.messages.at(-1).parts, "tool-result");
      if (result) said[name] = textOf(result.content);
      if (name === "server") {
        if (turn === 0)
          return bash(`touch /tmp/private; ${serve}; set -- $(hostname -I) 127.0.0.1; ${knock("$1", 30)}`);
        serving.open();
        await looked.wait;
      } else if (turn === 0) {
        await serving.wait;
        const paths = `${grid.runDir} ${grid.dir}/tasks ${process.cwd()} ${homedir()}/.cache /tmp/private`;
        const others = `ls -d ${paths} 2>/dev/null; grep -l 'perl$' /proc/*/comm`;
        return bash(`${others}; ${knock(said.server.split(" ")[1], 1)}; echo end`);
      } else looked.open();
      return { text: "Done." };
    });
    const grid = project({ models: [model.spec], sandbox }, withNetwork(files(task("server"), task("spy"))));
    expect((await grid.run([], ON_CLUSTER)).exitCode).toBe(0);
    expect(said).toEqual({ server: expect.stringMatching(/^reached [\d.]+$/), spy: "end" });
  },
);
