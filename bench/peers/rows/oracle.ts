import pLimit from "p-limit";
import { bareTrial } from "../../bare-engine.ts";
import { harbor, NO_WAIT } from "../sides/harbor.ts";
import { ours } from "../sides/ours.ts";
import { perform, performWarm } from "../sides/side.ts";
import type { Row } from "../table.ts";
import { docker, IMAGE, seconds } from "../workspace.ts";

const agent = (): object => ({ name: "oracle" });
const [OURS, HARBOR] = [ours("oracle"), harbor("Harbor", { agent })];
const HASTY = harbor("Harbor without its wait", { agent, service: NO_WAIT });

export const oracle = (concurrency: number): Row =>
  async function* ({ scale, peer }) {
    const trials = scale(50);
    const work = { trials, concurrency, turns: 1 };
    const line = {
      work: `${trials} \`oracle\` trials, ${concurrency} at a time`,
      unit: "s",
      ours: (await performWarm(OURS, work)).seconds,
    };
    const limit = pLimit(concurrency);
    const bare = await seconds(() =>
      Promise.all(Array.from({ length: trials }, () => limit(bareTrial, docker, IMAGE))),
    );
    yield { ...line, against: ["Bare engine calls", bare], target: { within: 1.5 } };
    const hasty = await peer(`${HASTY.name} ${concurrency}`, async () => (await performWarm(HASTY, work)).seconds);
    yield { ...line, against: [HASTY.name, hasty], target: { better: 3 } };
    // The run before has warmed it.
    const whole = await peer(`${HARBOR.name} ${concurrency}`, async () => (await perform(HARBOR, work)).seconds);
    yield { ...line, against: [HARBOR.name, whole], target: { better: 10 } };
  };
