// What an attempt was, how it ended and what it used.
import Big from "big.js";
import type { VNode } from "preact";
import { counted, formatCount, formatDuration } from "../../../analysis/formats.ts";
import { costWords, tokenWords } from "../../../analysis/usage-wording.ts";
import { contextOf } from "../../../results/tokens.ts";
import type { AttemptInfo, Mark } from "../../trajectory/types.ts";
import { Name, Tags } from "../parts.tsx";
import { href } from "../route.ts";
import { Plain } from "./text.tsx";

const SIGNS = { passed: "✓", failed: "✗", error: "!" };

interface HeadingProps {
  run: string;
  info: AttemptInfo;
  isScripted: boolean;
  /** Undefined until all have been read. */
  marks?: Mark[] | undefined;
  stepLink?: ((step: number) => string) | undefined;
}

export function StatusBadge({ info: { status, label } }: { info: Pick<AttemptInfo, "status" | "label"> }): VNode {
  const tone = status ? { passed: "good", failed: "bad", error: "warn" }[status] : "";
  return (
    <span class={`badge ${tone}`}>
      {status ? `${SIGNS[status]} ${status}${label ? `: ${label}` : ""}` : "unfinished"}
    </span>
  );
}

export function cellWords({ model, harness, profile, repeat_index }: Partial<AttemptInfo>): string {
  const repeat = repeat_index !== undefined && `repeat ${repeat_index + 1}`;
  return [model === "none" ? "no model" : model, harness, profile, repeat].filter(Boolean).join(" · ");
}

export function Heading({ run, info, isScripted, marks, stepLink }: HeadingProps): VNode {
  const { task, trial, detail, label_step, suspicions, forked_from: parent, written_at } = info;
  const toStep = (step: number): VNode =>
    stepLink ? <a href={stepLink(step)}>step {step}</a> : <span>step {step}</span>;
  const tags = {
    scripted: isScripted,
    imported: info.imported,
    unmetered: info.unmetered,
    "model-graded": info.model_graded,
  };
  return (
    <header class="heading">
      <h2>
        <Name>{task ?? trial}</Name>
      </h2>
      <p class="muted">
        <Name>{cellWords(info)}</Name> · in <Name>{run}</Name>
        {info.translated && " · translated"}{" "}
        <Tags marks={(Object.keys(tags) as (keyof typeof tags)[]).filter((tag) => tags[tag])} />
      </p>
      <p class="verdict">
        <StatusBadge info={info} /> {label_step != null && <>at {toStep(label_step)}. </>}
        {detail && <Plain text={detail} />}
        {written_at && `Last written ${formatDuration(Math.max(1000, Date.now() - Date.parse(written_at)))} ago.`}
      </p>
      {suspicions?.map(({ kind, step, quote }) => (
        <p key={`${kind} ${step}`} class="verdict">
          <span class="badge warn">suspicious: {kind}</span> at {toStep(step)}:{" "}
          <code>
            <Plain text={quote} />
          </code>
        </p>
      ))}
      {info.regraded_by && (
        <p class="muted">
          Regraded. The run itself gave: {info.first_status}
          {info.first_reward != null && `, reward ${info.first_reward}`}.
        </p>
      )}
      {parent && (
        <p>
          Forked from{" "}
          <a href={href("trajectory", { ...parent, drift: null })}>
            step {parent.step} of <Name>{parent.trial}</Name>
          </a>{" "}
          in <Name>{parent.run}</Name>, and in no score. {parent.drift && <Plain text={parent.drift} />}
        </p>
      )}
      <dl class="facts">
        {factsOf(info, marks).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </header>
  );
}

function factsOf(info: AttemptInfo, marks: Mark[] = []): [name: string, value: string][] {
  const { status, reward, wall_ms, turns, tool_calls, incomplete_requests, imported, model } = info;
  const peak = marks.reduce((most, mark) => Math.max(most, contextOf(mark) ?? 0), 0);
  const bound = (words: string): string => (words && incomplete_requests ? `≥ ${words}` : words || "unknown");
  const callsModel = status !== undefined && model !== "none";
  const priced = marks.filter(({ cost }) => cost != null);
  const spent = { ...priced[0], cost: priced.reduce((sum, { cost }) => sum.add(cost ?? 0), new Big(0)).toFixed() };
  const facts = {
    Reward: reward != null && String(reward),
    [imported ? "Cost, as reported" : "Cost"]: callsModel && bound(info.requests === 0 ? "none" : costWords(info)),
    "Cost so far": !status && priced.length > 0 && (priced.length < marks.length ? "≥ " : "") + costWords(spent),
    Tokens: callsModel && "input_tokens" in info && bound(tokenWords(info)),
    "Peak context": peak > 0 && formatCount(peak),
    Work:
      callsModel &&
      turns != null &&
      [counted(turns, "turn"), tool_calls != null && counted(tool_calls, "call")].filter(Boolean).join(", "),
    Time: wall_ms != null && formatDuration(wall_ms),
  };
  return Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value] as [string, string]] : []));
}
