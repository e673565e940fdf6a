import { type Answer, type Section, tableOf } from "../answer.ts";
import { capitalised, counted, percent, someOf } from "../formats.ts";
import { labelsAmong } from "../select.ts";
import type { Interval } from "../stats/intervals.ts";
import {
  confoundLines,
  confoundWarning,
  flippedLines,
  formatDifference,
  formatP,
  missingSection,
  points,
  pointsApart,
  provenanceNotes,
  SCORE_COLUMNS,
  settlingLine,
  VERDICT_WORDS,
} from "../verdict-wording.ts";
import { formatPassRate, markedLabel, scriptedLines } from "../wording.ts";
import { ablationNotes, ablationSections } from "./ablation-wording.ts";
import type { Comparison, Group, Pair } from "./compare.ts";
import type { Interaction } from "./interaction.ts";
import type { Arm } from "./scores.ts";

const MAX_PAIRS_IN_DETAIL = 6;
const MAX_FLIPS = 5;

export function comparisonInWords(comparison: Comparison): Answer {
  const { family, interactions, early_stops } = comparison;
  const isSplit = comparison.groups.length > 1;
  const groups = comparison.groups.map((group) => (isSplit ? group : { ...group, held: {} }));
  const common = isSplit ? [] : Object.values(comparison.groups[0]?.held ?? {});
  const arms = groups.flatMap((group) => group.arms);
  const label = labelsAmong(arms);
  const featured = groups.flatMap((group) => group.pairs.flatMap((pair) => pair.details ?? []));
  // On a run that was stopped early, the missing trials are no news.
  const verdicts = groups.filter((group) => group.pairs.length > 0 && !wasStopped(group, comparison));
  return {
    headline: [
      ...early_stops.map(({ run, sentence }) => `${run} was stopped early, once decided. ${sentence}`),
      ...verdicts.map((group) => inGroup(group, ": ") + verdictOf(group)),
      ...confoundWarning(featured),
      ...scriptedLines(arms),
    ],
    sections: [
      ...ablationSections(comparison.ablations),
      ...groups.flatMap((group) => groupSections(group, comparison)),
      ...missingSection(arms.map((arm) => ({ ...arm, label: label(arm) }))),
      ...detailSections(groups),
      ...interactions.flatMap(interactionSections),
      ...groups.flatMap((group) => sliceSection(group, comparison.slice)),
    ],
    notes: [
      ...(common.length > 0 ? [`Held equal: ${common.join(" · ")}.`] : []),
      "The task is the unit: intervals and tests speak of tasks like these.",
      ...(family > 1 ? [`Holm's correction covers ${counted(family, "pair")}. Intervals are not corrected.`] : []),
      ...(featured.length < family ? ["Only the pairs with a leader are shown. --json has them all."] : []),
      ...(early_stops.length > 0 ? ["A run that was stopped once decided tends to overstate the gap."] : []),
      ...ablationNotes(comparison.ablations),
      ...provenanceNotes(arms, featured),
    ],
  };
}

function wasStopped({ arms }: Group, { early_stops }: Comparison): boolean {
  return early_stops.some(({ run, rivals }) => rivals.length + 1 >= arms.length && arms.every((it) => it.run === run));
}

/** The pairs that a group's sentence is about. */
function leadingPairs({ pairs, arms, baseline }: Group): Pair[] {
  return baseline === null ? pairs.filter(({ a }) => a === arms[0]?.label) : pairs;
}

/** Missing trials leave some group's own question with no verdict at all. */
export function isWithheld(comparison: Comparison): boolean {
  const asked = comparison.groups.filter((group) => !wasStopped(group, comparison)).map(leadingPairs);
  return asked.some((pairs) => pairs.length > 0 && pairs.every(({ verdict }) => verdict === "withheld"));
}

function inGroup({ held }: Group, end: string): string {
  const names = Object.values(held);
  return names.length > 0 ? `With ${names.join(" · ")}${end}` : "";
}

function verdictOf(group: Group): string {
  const pairs = leadingPairs(group);
  const [first, another] = pairs;
  if (first && !another) return pairSentence(first);
  const named = (verdict: Pair["verdict"], side: "a" | "b"): string =>
    someOf(pairs.filter((pair) => pair.verdict === verdict).map((pair) => pair[side]));
  if (group.baseline !== null) {
    const parts = Object.entries(VERDICT_WORDS).flatMap(([verdict, words]) => {
      const names = named(verdict as Pair["verdict"], "a");
      return names ? [`${words}: ${names}`] : [];
    });
    return `Against ${group.baseline}, ${parts.join("; ")}.`;
  }
  const leader = group.arms[0];
  const isTied = group.arms[1]?.pass_rate?.estimate === leader?.pass_rate?.estimate;
  const lead = `${leader?.label} ${isTied ? "shares" : "has"} the highest pass rate (${percent(leader?.pass_rate?.estimate ?? 0)}%)`;
  if (!leader?.pass_rate) return "No verdict: no trial has a grade.";
  const beaten = pairs.filter(({ verdict }) => verdict === "better").length;
  if (beaten === pairs.length) return `${lead}, and is clearly better than the other ${beaten}.`;
  const [open, withheld, worse] = [named("open", "b"), named("withheld", "b"), named("worse", "b")];
  return [
    `${lead}, ${beaten > 0 ? `and is clearly better than ${beaten}` : "but is not clearly better than any"} of the other ${pairs.length}.`,
    open && `It cannot be told from ${open}.`,
    worse && `On the tasks they share, it is worse than ${worse}.`,
    withheld && `Missing trials leave no verdict against ${withheld}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function pairSentence({ a, b, verdict, difference, bounds, tasks, p_holm }: Pair): string {
  if (!bounds) return `No verdict on ${a} against ${b}: they have no task in common.`;
  if (verdict === "withheld" || !difference) {
    const range = `${points(bounds.lowest)} to ${points(bounds.highest)} points`;
    return `No verdict on ${a} against ${b}: it depends on the missing trials, which put the difference anywhere from ${range}.`;
  }
  const p = `p ${formatP(p_holm).replace(/^\d/, "= $&")}`;
  const evidence = `on ${counted(tasks, "task")} (95% interval ${points(difference.low)} to ${points(difference.high)}, ${p})`;
  return verdict === "open"
    ? `No clear difference between ${a} and ${b}: ${points(difference.estimate)} points ${evidence}.`
    : `${a} is ${verdict} than ${b} by ${pointsApart(difference.estimate)} ${evidence}.`;
}

function groupSections(group: Group, { by, k }: Comparison): Section[] {
  const inK = (arm: Arm, figure: "pass_at_k" | "pass_all_k"): string | undefined => {
    const found = arm.passes_in_k.find((it) => it.k === k);
    if (k === 1) return undefined;
    if (!found) return "too few repeats";
    return `${percent(found[figure])}%${found.tasks < (arm.pass_rate?.tasks ?? 0) ? ` (${counted(found.tasks, "task")})` : ""}`;
  };
  const hasPartialCredit = group.arms.some(
    ({ mean_reward: reward, pass_rate: rate }) => reward && rate && Math.abs(reward.estimate - rate.estimate) > 1e-9,
  );
  const scores = tableOf(group.arms, {
    [capitalised(by)]: markedLabel,
    ...SCORE_COLUMNS,
    "Mean reward (95%)": ({ mean_reward }) => (hasPartialCredit ? formatReward(mean_reward) : undefined),
    [`pass@${k}`]: (arm) => inK(arm, "pass_at_k"),
    [`pass^${k}`]: (arm) => inK(arm, "pass_all_k"),
  });
  const shown = group.pairs.filter((pair) => pair.details);
  const pairs = tableOf(shown, {
    Pair: ({ a, b }) => (a.length + b.length > 40 ? [a, `  against ${b}`] : `${a} against ${b}`),
    "Difference (95%)": ({ difference }) => (difference ? formatDifference(difference) : "no data"),
    "Won, lost, tied": ({ wins, losses, ties }) => `${wins}, ${losses}, ${ties}`,
    p: ({ p, difference }) => (difference ? formatP(p) : undefined),
    "Holm p": ({ p_holm, difference }) => (difference ? formatP(p_holm) : undefined),
    Verdict: ({ verdict }) => VERDICT_WORDS[verdict],
    Confounds: ({ details }) => details?.confounds.map(({ kind }) => kind).join(", "),
  });
  return [{ title: inGroup(group, ""), table: scores }, ...(shown.length > 0 ? [{ table: pairs }] : [])];
}

function formatReward(reward: Interval | null): string {
  return reward ? `${reward.estimate.toFixed(3)} (${reward.low.toFixed(3)} to ${reward.high.toFixed(3)})` : "unknown";
}

/** Every group's closest contest comes before any group's second. */
function detailSections(groups: Group[]): Section[] {
  const pairs = groups.flatMap((group) => leadingPairs(group).map((pair, rank) => ({ group, pair, rank })));
  return pairs
    .sort((one, other) => one.rank - other.rank)
    .slice(0, MAX_PAIRS_IN_DETAIL)
    .flatMap(({ group, pair: { a, b, details } }) => {
      if (!details) return [];
      const items = [
        ...confoundLines(details),
        ...flippedLines(details.flipped, a, b),
        ...(details.to_settle ? [settlingLine(details.to_settle, "a gap")] : []),
      ];
      return items.length > 0 ? [{ title: `${inGroup(group, ": ")}${a} against ${b}`, items }] : [];
    });
}

function interactionSections({ profile, flips, spread }: Interaction): Section[] {
  const flipLines = flips.slice(0, MAX_FLIPS).map(({ leads: [one, other], is_clear }) => {
    const first = `${one.model} leads by ${pointsApart(one.lead)} in ${one.harness}`;
    const second = `${other.model} by ${pointsApart(other.lead)} in ${other.harness}`;
    return `${is_clear ? "A clear flip" : "A flip that may be noise"}: ${first}, and ${second}.`;
  });
  const shares =
    "refused" in spread
      ? `The spread cannot be divided: ${spread.refused}.`
      : `Share of the spread between these cells (95%, ${counted(spread.tasks, "task")}): model ${formatPassRate(spread.model)}, harness ${formatPassRate(spread.harness)}, interaction ${formatPassRate(spread.interaction)}.`;
  const more = flips.length - MAX_FLIPS;
  const items = [
    ...(flips.length > 0 ? flipLines : ["No two models change places between harnesses."]),
    ...(more > 0 ? [`--json has ${counted(more, "more flip")}.`] : []),
    shares,
  ];
  return [{ title: `Models and harnesses, with ${profile}`, items }];
}

/** The longer of the two lists runs down the page. */
function sliceSection(group: Group, key: string): Section[] {
  const slices = [...new Set(group.arms.flatMap((arm) => arm.slices.map(({ slice }) => slice)))];
  if (slices.length < 2 || group.pairs.length === 0) return [];
  const rate = (arm: Arm, slice: string): string => {
    const found = arm.slices.find((it) => it.slice === slice)?.pass_rate;
    return found ? `${formatPassRate(found)}, ${counted(found.tasks, "task")}` : "no data";
  };
  const table =
    slices.length >= group.arms.length
      ? [[key, ...group.arms.map(markedLabel)], ...slices.map((it) => [it, ...group.arms.map((arm) => rate(arm, it))])]
      : [["Cell", ...slices], ...group.arms.map((arm) => [markedLabel(arm), ...slices.map((it) => rate(arm, it))])];
  return [{ title: `${inGroup(group, ": ")}Pass rate (95%) by ${key}, for exploring`, table }];
}
