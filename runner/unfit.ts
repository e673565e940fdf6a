// The tasks that a sandbox, a harness or a model cannot run as they are written.
import { taskRefusal } from "../adapters/fit.ts";
import type { Model } from "../gateway/models.ts";
import type { SandboxProvider } from "../sandbox/types.ts";
import { InputError } from "../support/errors.ts";
import { environmentsOf, isOffline } from "../tasks/steps.ts";
import type { Task } from "../tasks/types.ts";
import { type Arm, modelsOf } from "./cells.ts";

const MAX_REFUSALS_SHOWN = 20;

/** Leaving such tasks out unasked would give a score for another suite than the one named. */
export async function refuseUnfitTasks(tasks: Task[], arms: Arm[], provider: SandboxProvider): Promise<void> {
  await provider.survey?.(tasks.flatMap(environmentsOf));
  const models = modelsOf(arms);
  // This throws for a profile whose extras cannot be had.
  for (const { harness, profile } of arms) if (tasks[0]) harness.adapter.extras?.(profile, tasks[0]);
  const refusals = tasks.flatMap((task) => {
    const reason =
      refusalOf(task, provider) ??
      arms.map(({ harness, profile }) => taskRefusal(harness, profile, task)).find(Boolean) ??
      searchRefusal(task, models);
    return reason ? [`  ${task.name} (${task.dir}): ${reason}.`] : [];
  });
  if (refusals.length === 0) return;
  const heading = `${refusals.length} of ${tasks.length} tasks cannot run on the ${provider.name} sandbox:`;
  const more = refusals.length > MAX_REFUSALS_SHOWN ? [`  and ${refusals.length - MAX_REFUSALS_SHOWN} more.`] : [];
  const advice =
    refusals.length < tasks.length ? ['To run the others, leave these out with -x NAME or "exclude:".'] : [];
  throw new InputError([heading, ...refusals.slice(0, MAX_REFUSALS_SHOWN), ...more, ...advice].join("\n"));
}

/** OpenRouter searches the web for such a model on every request, which shows in no tool. */
function searchRefusal(task: Task, models: Model[]): string | undefined {
  const online = models.find(({ model }) => /:online(:|$)/i.test(model));
  return online && isOffline(task) ? `it has no network, and ${online.model} searches the web` : undefined;
}

/** Why the task cannot run on this sandbox, whatever the harness. */
function refusalOf(task: Task, provider: SandboxProvider): string | undefined {
  const { unsupported, missingVariables } = task;
  if (unsupported.length > 0) return `it needs what harnessgrid does not support: ${unsupported.join(", ")}`;
  if (missingVariables.length > 0) {
    return `it asks for the host variable ${missingVariables.join(", ")}, which only "pass_env:" or --pass-env gives it`;
  }
  const [own, ...verifiers] = environmentsOf(task).map((environment) => provider.refusal(environment));
  const verifier = verifiers.find(Boolean);
  return own ?? (verifier && `for its verifier, ${verifier}`);
}
