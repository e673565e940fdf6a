import type { Forecast } from "../analysis/forecast/forecast.ts";
import { counted } from "../analysis/formats.ts";
import { formatMoney } from "../billing/money.ts";
import { periodAt, type Rates, type Tariff } from "../billing/tariff.ts";
import { requireKey } from "../gateway/models.ts";
import { modelsOf } from "../runner/cells.ts";
import { type Overrides, readGrid } from "../runner/grid.ts";
import { interleave } from "../runner/order.ts";
import { secretsOf } from "../runner/own-harnesses.ts";
import { type Plan, planGrid } from "../runner/plan.ts";
import { messageOf } from "../support/errors.ts";
import { print, printJson, printNote } from "./print.ts";
import { table } from "./table.ts";

export async function printPlan(
  file: string | undefined,
  overrides: Overrides,
  { json }: { json?: boolean },
): Promise<void> {
  showPlan(await planGrid(readGrid(file, overrides)), json);
}

export function showPlan(plan: Plan, json: boolean | undefined, more?: { forecast: Forecast; text: string }): void {
  plan.warnings.push(...keyWarnings(plan));
  if (json) printJson({ ...planAsJson(plan), forecast: more?.forecast });
  else printPlanText(plan, more?.text);
}

function printPlanText(plan: Plan, forecast: string | undefined): void {
  const headings = ["Model", "Harness", "Profile", "Protocol", "Price per million tokens"];
  const rows = plan.arms.map(({ cell, link, harness }) => {
    if (harness.adapter.unmetered) return [cell.model, cell.harness, cell.profile, "unmetered", "unknown"];
    const protocol = link?.translated
      ? `${link.protocol}, translated to ${link.model.endpoints[0].protocol}`
      : link?.protocol;
    return [cell.model, cell.harness, cell.profile, protocol ?? "", link ? pricesOf(link.model.tariff) : ""];
  });
  print(`${planHeadline(plan)}\n\n${table(headings, rows)}`);
  if (forecast) print(`\n${forecast}`);
  for (const note of planNotes(plan)) printNote(note);
}

/** Today's main rates, by which a slip in a tariff or a model's name shows before any spend. */
function pricesOf(tariff: Tariff | null | undefined): string {
  const period = tariff && periodAt(tariff, Date.now());
  if (!period) return "unknown";
  const rates = ({ input, output }: Rates): string => `${input} in, ${output} out`;
  return `${tariff.currency} ${rates(period)}${period.peak ? `; at peak ${rates(period.peak)}` : ""}`;
}

export function planHeadline({
  name,
  arms,
  tasks,
  repeats,
  trials,
  provider,
  concurrency,
  budget,
  window,
}: Plan): string {
  const size = `${counted(arms.length, "cell")} × ${counted(tasks.length, "task")} × ${counted(repeats, "repeat")}`;
  const part = trials < arms.length * tasks.length * repeats ? ", of which the first" : " =";
  return [
    `${name}: ${size}${part} ${counted(trials, "trial")} on ${provider.name}`,
    `${concurrency} at a time`,
    ...(budget ? [`at most ${formatMoney(budget.amount, budget.currency)}`] : []),
    ...(window === "off-peak" ? ["off-peak only"] : []),
  ].join(", ");
}

export function planNotes({ leftOut, warnings, judge }: Plan): string[] {
  return [
    ...(judge ? [`judge: ${judge.id}. Its requests are billed apart: in the budget, and not in the forecast.`] : []),
    ...leftOut.map(({ harness, profile, reason }) => `left out: ${harness} · ${profile}: ${reason}.`),
    ...warnings.map((warning) => `warning: ${warning}`),
  ];
}

/** A plan can be read without the keys, which only `run` needs. */
function keyWarnings({ arms, judge }: Plan): string[] {
  const harnesses = [...new Set(arms.map(({ harness }) => harness))];
  const models = [...modelsOf(arms), ...(judge ? [judge] : [])];
  const checks = [...models.map((it) => () => requireKey(it)), ...harnesses.map((it) => () => secretsOf(it))];
  return checks.flatMap((check) => {
    try {
      check();
      return [];
    } catch (error) {
      return [messageOf(error)];
    }
  });
}

function planAsJson(plan: Plan): object {
  const { name, repeats, trials, seed, concurrency, retries, budget = null, window, warnings } = plan;
  return {
    ...{ name, sandbox: plan.provider.name, repeats, trials, seed, concurrency, retries, budget, window, warnings },
    judge: plan.judge?.id ?? null,
    cells: plan.arms.map(({ cell, link, harness }) => ({
      ...cell,
      protocol: link?.protocol ?? null,
      translated: link?.translated ?? false,
      unmetered: harness.adapter.unmetered !== undefined,
    })),
    left_out: plan.leftOut,
    tasks: plan.tasks.map((task) => task.name),
    suites: [...new Set(plan.tasks.flatMap((task) => task.suite ?? []))],
    order: Array.from(interleave(plan), ({ id }) => id),
  };
}
