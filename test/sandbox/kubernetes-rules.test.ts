// What the kubernetes sandbox decides without a cluster.
import { join } from "node:path";
import { expect, test } from "vitest";
import { networkScript } from "../../sandbox/kubernetes/network.ts";
import { withOveruse } from "../../sandbox/kubernetes/overuse.ts";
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

const NODE = { nodeMemoryMb: 8_192, freeMemoryMb: [6_000], firstFreeDiskMb: 20_480, firstFreeInodes: 2e6 };

test("an evicted pod passed its cap if it took over half of what its node had to give", () => {
  // The kubelet's words. It gives a threshold that was set as a share in bytes, and any other as it was written.
  const low = (resource, threshold, use = "") =>
    `the cluster ended the pod (Evicted): The node was low on resource: ${resource}. Threshold quantity: ${threshold}, available: 1Ki. ${
      use && `Container main was using ${use}, request is 256Mi, has larger consumption of ${resource}. `
    }`;
  const disk = (...rest) => low("ephemeral-storage", ...rest);
  const cases = [
    ["out-of-disk", disk("10Mi", "11534336Ki")],
    // The kubelet's figure is old, or missing.
    ["out-of-disk", disk("10Mi", "300Mi"), { diskMb: 11_000 }],
    ["out-of-disk", disk("15Gi"), { diskMb: 3_000 }],
    ["out-of-disk", disk("16106127360"), { diskMb: 3_000 }],
    [undefined, disk("15G"), { diskMb: 3_000 }],
    [undefined, disk("15Gi"), { diskMb: 3_000 }, { storageMb: 4_000 }],
    [undefined, disk("15Gi"), { diskMb: 3_000 }, { grants: { caps: { diskMb: 4_000 } } }],
    [undefined, disk("20Gi", "900Mi")],
    [undefined, disk("10Mi")],
    ["out-of-disk", low("inodes", "1M"), { files: 600_000 }],
    [undefined, low("inodes", "100k"), { files: 600_000, diskMb: 11_000 }],
    [undefined, low("inodes", "1990k"), { files: 50_000 }],
    [undefined, "the pod was deleted or evicted", { diskMb: 11_000, memoryMb: 7_000 }],
    ["out-of-memory", low("memory", "100Mi", "5Gi")],
    ["out-of-memory", low("memory", "100Mi"), { memoryMb: 5_000 }],
    [undefined, low("memory", "100Mi", "3Gi"), { diskMb: 11_000 }],
    [undefined, low("memory", "100Mi", "5Gi"), {}, { memoryMb: 6_000 }],
  ];
  expect(
    cases.map(
      ([, reason, usage, environment = {}]) => withOveruse({ reason }, { ...NODE, ...usage }, environment).fate,
    ),
  ).toEqual(cases.map(([fate]) => fate));
});

test("a pod that is killed for memory is innocent if its node was short and it held little", () => {
  const own = { fate: "out-of-memory" };
  const nodes = { reason: "its node ran out of memory" };
  const short = [3_000, 200, 5_000];
  const cases = [
    [own, { memoryMb: 50 }],
    [nodes, { freeMemoryMb: short, memoryMb: 50 }],
    [nodes, { freeMemoryMb: short }],
    [own, { freeMemoryMb: short, memoryMb: 4_000 }],
    [own, { freeMemoryMb: short, memoryMb: 190 }, { memoryMb: 200 }],
    [own, { freeMemoryMb: short, memoryMb: 1_200, growthMb: 500 }, { memoryMb: 2_000 }],
    [nodes, { freeMemoryMb: short, memoryMb: 4_000 }, { memoryMb: 6_000 }],
  ];
  expect(cases.map(([, usage, environment = {}]) => withOveruse(own, { ...NODE, ...usage }, environment))).toEqual(
    cases.map(([end]) => end),
  );
});

test("a pod that its node turned away is told from one that it evicted", () => {
  const messages = [
    "Pod was rejected: The node had condition: [DiskPressure]. ",
    "The node was low on resource: memory.",
  ];
  const rejections = messages.map((message) => rejectionOf({ status: { reason: "Evicted", message } }));
  expect(rejections).toEqual([messages[0], undefined]);
});

test("a gate's end is read from its own container", () => {
  const gate = (reason) => ({
    status: { containerStatuses: [{ name: "gate", state: { terminated: { reason, exitCode: 137 } } }] },
  });
  expect(["OOMKilled", "Error"].map((reason) => endOf(gate(reason), "gate").fate)).toEqual(["out-of-memory", 137]);
  expect(endOf(gate("OOMKilled"))).toBeUndefined();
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
