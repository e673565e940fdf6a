// What the kubernetes sandbox decides without a cluster.
import { join } from "node:path";
import { expect, test } from "vitest";
import { networkScript } from "../../sandbox/kubernetes/network.ts";
import { overuseOf } from "../../sandbox/kubernetes/node-room.ts";
import { endOf, rejectionOf } from "../../sandbox/kubernetes/status.ts";
import { harnessgrid, scratch } from "../support/cli.ts";
import { project } from "../support/grids.ts";

test("kubernetes settings that cannot work are refused by name", async () => {
  const { dir } = project({ harnesses: ["oracle"], sandbox: "kubernetes" });
  const refusal = async (file) => {
    const home = scratch({ "cluster.yaml": file ?? "" });
    const env = {
      HOME: home,
      KUBECONFIG: join(home, "none"),
      HARNESSGRID_CLUSTER: file ? join(home, "cluster.yaml") : "",
    };
    const { exitCode, stderr } = await harnessgrid(["plan", "grid.yaml"], { cwd: dir, env });
    return `${exitCode} ${stderr}`;
  };
  expect(await refusal(undefined)).toMatch(/^2 .*set HARNESSGRID_CLUSTER/s);
  expect(await refusal("registry: team/tasks")).toMatch(/^2 .*cluster.yaml:1.*with its registry's host/s);
  expect(await refusal("\ufeffregistry: r.test/a\r\nkubeconfig: gone\r\n")).toMatch(/^2 .*Cannot read .*gone/s);
});

test("a pod whose address the fence would let others reach is refused", () => {
  const fence =
    (podIP, private_hosts = []) =>
    () =>
      networkScript("fenced", { podIP }, { private_hosts });
  expect(fence("10.1.2.3", ["10.2.0.0/16"])).not.toThrow();
  for (const open of [fence("192.0.2.1"), fence("2001:db8::1"), fence("10.1.2.3", ["10.0.0.0/8"])]) {
    expect(open).toThrow(/trials could reach each other/);
  }
});

test("a pod that took most of its node before it was evicted passed its cap", () => {
  // 8 GiB of memory, and 10 GiB of free disk.
  const room = "room 8388608 2621440 4096";
  const fateAfter = (amount, resource, environment = {}) => {
    const use = `Container main was using ${amount}, request is 256Mi, has larger consumption of ${resource}. `;
    return overuseOf(`The node was low on resource: ${resource}. ${use}`, room, environment);
  };
  expect([
    fateAfter("9437184Ki", "ephemeral-storage"),
    fateAfter("7Gi", "memory"),
    fateAfter("4000Mi", "ephemeral-storage"),
    fateAfter("9437184", "memory"),
    fateAfter("9Gi", "ephemeral-storage", { storageMb: 10_000 }),
  ]).toEqual(["out-of-disk", "out-of-memory", undefined, undefined, undefined]);
});

test("a pod that its node turned away is told from one that it evicted", () => {
  const messages = [
    "Pod was rejected: The node had condition: [DiskPressure]. ",
    "The node was low on resource: memory.",
  ];
  const rejections = messages.map((message) => rejectionOf({ status: { reason: "Evicted", message } }));
  expect(rejections).toEqual([messages[0], undefined]);
});

test("only a pod's own limits are laid to what ran in it", () => {
  const main = (terminated) => ({ containerStatuses: [{ name: "main", state: { terminated } }] });
  const outOfMemory = main({ reason: "OOMKilled", exitCode: 137 });
  const statuses = [
    outOfMemory,
    { ...outOfMemory, conditions: [{ type: "DisruptionTarget", status: "True", reason: "PreemptionByScheduler" }] },
    { ...outOfMemory, reason: "Evicted", message: "The node was low on resource: ephemeral-storage." },
    main({ reason: "OOMKilled", exitCode: 0 }),
    main({ reason: "ContainerStatusUnknown", exitCode: 137 }),
  ];
  expect(statuses.map((status) => endOf({ status }).fate)).toEqual([
    "out-of-memory",
    undefined,
    undefined,
    0,
    undefined,
  ]);
});
