import { miniSweAgent, terminus } from "../sides/harbor.ts";
import { inspect } from "../sides/inspect.ts";
import { builtin } from "../sides/ours.ts";
import { performWarm } from "../sides/side.ts";
import type { Row } from "../table.ts";

export const turns: Row = async function* ({ scale, peer }) {
  // Four at a time is Harbor's default, and Inspect's on two cores.
  const work = { trials: scale(20), turns: 30, concurrency: 4 };
  const line = {
    work: `${work.trials} trials of ${work.turns} shell turns, ${work.concurrency} at a time`,
    unit: "s",
    ours: (await performWarm(builtin(), work)).seconds,
    target: { better: 5 },
  };
  for (const side of [inspect, terminus(), miniSweAgent()]) {
    yield { ...line, against: [side.name, await peer(side.name, async () => (await performWarm(side, work)).seconds)] };
  }
};
