// A trajectory with no job around it is one trial. It has a grade only if we exported it or the user gives one.
import { hash } from "node:crypto";
import { basename, dirname, resolve } from "node:path";
import type { StepContent } from "../transcript.ts";
import { atifModel, readAtif } from "./atif.ts";
import { type Cells, COLUMN_NAMES, type ColumnName, readCells } from "./cells.ts";
import { readSession, type Session } from "./dsh.ts";
import type { Found, Hints } from "./found.ts";
import { type Loose, msBetween, objectOf, textOf } from "./loose.ts";
import { fieldsOf, givenCells } from "./table.ts";
import { totalUsage } from "./usage.ts";

/** `load` reads the root again, so that a folder of trajectories is never in memory at once. */
export function atifTrial(
  root: Loose,
  load: () => Loose,
  file: string,
  hints: Hints,
): { found: Found; parts: Set<string> } {
  const { steps, parts } = readAtif(root, file);
  const { name, version } = objectOf(root.agent);
  const exported = objectOf(objectOf(root.extra).harnessgrid);
  const stated = COLUMN_NAMES.map((column): [ColumnName, string] => [column, String(exported[column] ?? "")]);
  const cells = {
    model: atifModel(root),
    harness: textOf(name),
    task: taskNamedBy(file),
    ...timesOf(steps),
    ...readCells(stated, file),
  };
  const found: Found = {
    format: "atif",
    // Session ids are often placeholders that many files share.
    id: hash("sha256", JSON.stringify(root)).slice(0, 24),
    place: file,
    fields: fieldsOf({ ...cells, ...givenCells(hints) }, file),
    harnessVersion: version === "unknown" ? undefined : textOf(version),
    trajectory: () => readAtif(load(), file),
  };
  return { found, parts };
}

/** A subagent's session joins its parent's trial, if that is among the files. */
export function dshTrials(files: string[], hints: Hints): Found[] {
  const sessions = files.map((file) => {
    const { steps, ...session } = readSession(file);
    const prompt = steps.find(({ role }) => role === "user")?.text ?? "";
    const model = steps.find((step) => step.model)?.model ?? undefined;
    return { ...session, file, isEmpty: !model, cells: { model, task: taskAskedBy(prompt), ...timesOf(steps) } };
  });
  const ids = new Set(sessions.map(({ id }) => id));
  const children = new Map<string | undefined, typeof sessions>();
  for (const session of sessions) {
    if (!children.get(session.parent)?.push(session)) children.set(session.parent, [session]);
  }
  const stepsUnder = (root: Pick<Session, "id"> & { file: string }): StepContent[] => {
    const family = new Set([root]);
    for (const { id } of family) for (const child of children.get(id) ?? []) family.add(child);
    return [...family].flatMap(({ file }, index) =>
      readSession(file).steps.map((step) => (index === 0 ? step : { ...step, side: `subagent ${index}` })),
    );
  };
  return sessions
    .filter(({ parent, isEmpty, label }) => (parent === undefined || !ids.has(parent)) && (!isEmpty || label))
    .map((session) => ({
      format: "dsh",
      id: `${session.id} ${session.cells.task}`,
      place: session.file,
      fields: fieldsOf(
        { harness: "dsh", label: session.label, detail: session.detail, ...session.cells, ...givenCells(hints) },
        session.file,
      ),
      trajectory: () => {
        const steps = stepsUnder(session);
        return { steps, usage: totalUsage(steps) };
      },
    }));
}

function timesOf(steps: StepContent[]): Cells {
  const times = steps.flatMap(({ at }) => at ?? []).sort();
  return { started_at: times[0], agent_ms: msBetween(times[0], times.at(-1)) ?? undefined };
}

function taskNamedBy(file: string): string {
  const stem = basename(file).replace(/(\.(atif|trajectory))?\.jsonl?$/i, "");
  return stem === "trajectory" ? basename(dirname(resolve(file)).replace(/[/\\](agent|artifacts)$/, "")) : stem;
}

/** Sessions with one prompt are repeats of one task. */
function taskAskedBy(prompt: string): string {
  const words =
    prompt
      .slice(0, 200)
      .toLowerCase()
      .match(/[\p{L}\p{N}]{1,20}/gu) ?? [];
  return [...words.slice(0, 4), hash("sha256", prompt).slice(0, 8)].join("-");
}
