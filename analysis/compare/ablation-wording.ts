import { formatMoney } from "../../billing/money.ts";
import { groupBy } from "../../support/group.ts";
import { type Section, tableOf } from "../answer.ts";
import { formatCount } from "../formats.ts";
import { formatDifference, formatP, VERDICT_WORDS } from "../verdict-wording.ts";
import { markedLabel } from "../wording.ts";
import type { Ablation, Change } from "./ablation.ts";

export function ablationLabel({ change, plugin }: Ablation): string {
  return `${change === "add" ? "+" : "−"} ${plugin}`;
}

export function ablationSections(ablations: Ablation[]): Section[] {
  const hasRuns = ablations.some(({ run }) => run !== ablations[0]?.run);
  return groupBy(ablations, (it) => [it.run, it.model, it.harness, it.base]).map((group) => {
    const { run, model, harness, base } = group[0];
    const table = tableOf(group, {
      Plugin: (it) => markedLabel({ label: ablationLabel(it), scripted: it.scripted }),
      "Pass rate, points (95%)": ({ pass_rate: { difference, verdict, p_holm } }) =>
        difference ? [formatDifference(difference), `${VERDICT_WORDS[verdict]}, Holm p ${formatP(p_holm)}`] : "no data",
      "Tokens a trial (95%)": (it) => changeLines(it, it.tokens, (tokens) => formatCount(Math.round(tokens))),
      "Cost a trial (95%)": (it) => changeLines(it, it.cost, (cost) => formatMoney(cost, it.currency ?? "")),
      "Tokens a request": ({ tokens_per_request: added }) => (added === null ? "unknown" : signed(Math.round(added))),
    });
    return { title: `Each plugin against ${base}, with ${model} · ${harness}${hasRuns ? ` in ${run}` : ""}`, table };
  });
}

export function ablationNotes(ablations: Ablation[]): string[] {
  if (ablations.length === 0) return [];
  return [
    "A plugin's cost is at the off-peak tariff. Its tokens a request are what it adds to the first, which every later one repeats.",
    ...(ablations.some((it) => it.is_partial)
      ? ["≈ marks a change that leaves out requests with no recorded usage."]
      : []),
  ];
}

function changeLines({ is_partial }: Ablation, change: Change | null, format: (amount: number) => string): string[] {
  if (!change) return ["unknown"];
  const { estimate, low, high } = change.ratio;
  const percent = (ratio: number): string => `${signed(Math.round((ratio - 1) * 100))}%`;
  const openEnded = low > 0 ? `${percent(low)} or more` : "too few tasks";
  const range = high === null ? openEnded : `${percent(low)} to ${percent(high)}`;
  return [
    `${is_partial ? "≈ " : ""}${percent(estimate)} (${range})`,
    `${format(change.base)} → ${format(change.changed)}`,
  ];
}

function signed(count: number): string {
  return `${count > 0 ? "+" : count < 0 ? "−" : ""}${formatCount(Math.abs(count))}`;
}
