// The most that a request can cost, before the provider has said what it did cost.
import Big from "big.js";
import { highestRates } from "../billing/outlook.ts";
import { costOf, type Tariff } from "../billing/tariff.ts";
import { promptTokens, type Usage } from "../billing/usage.ts";
import { sharedEnds } from "../results/delta.ts";
import type { Conversation, Part } from "./protocols/types.ts";

/** What a provider adds to a prompt by itself: its chat template, and its instructions on tool use. */
const TEMPLATE_TOKENS = 256;
const TOOL_USE_TOKENS = 2048;
const IMAGE_TOKENS = 16_384;
/** For what a provider-side tool, such as a web search, brings into the prompt. */
const PROVIDER_TOOL_TOKENS = 131_072;
/** The pace allowed for reasoning that a stream does not show. */
const HIDDEN_TOKENS_PER_SECOND = 500;

export interface PromptBound {
  tokens: number;
  /** Lets the provider's count of this prompt narrow the bound of the next. */
  learn(usage: Usage): void;
}

/** Bounds the prompts of one session. A token is at least a byte, and text that was counted once has that count. */
export class PromptBounds {
  #counted: { body: Buffer; weight: number; tokens: number } | undefined;
  #largestExchange = 0;

  get remembered(): Buffer | undefined {
    return this.#counted?.body;
  }

  of(body: Buffer, { messages, tools, providerTools, untranslatable }: Conversation): PromptBound {
    const weight = messages.reduce((sum, { parts }) => sum + imageCorrection(parts), body.length);
    let tokens = weight;
    if (this.#counted) {
      const { prefix, suffix } = sharedEnds(body, this.#counted.body);
      const replaced = this.#counted.body.length - prefix - suffix;
      tokens = Math.min(weight, this.#counted.tokens + replaced + Math.max(0, weight - this.#counted.weight));
    }
    tokens += TEMPLATE_TOKENS + (tools.length > 0 ? TOOL_USE_TOKENS : 0);
    if (providerTools.length > 0) tokens += PROVIDER_TOOL_TOKENS;
    // Such a field can stand for history that the provider keeps, as `previous_response_id` does.
    if (untranslatable.length > 0) tokens += this.#largestExchange;
    return {
      tokens,
      learn: (usage) => {
        this.#counted = { body, weight, tokens: promptTokens(usage) };
        this.#largestExchange = Math.max(this.#largestExchange, promptTokens(usage) + usage.output);
      },
    };
  }
}

/** An image costs by its pixels, whatever its bytes. */
function imageCorrection(parts: Part[]): number {
  let correction = 0;
  for (const part of parts) {
    if (part.type === "image") correction += IMAGE_TOKENS - part.url.length;
    else if (part.type === "tool-result") correction += imageCorrection(part.content);
  }
  return correction;
}

/** The most that a stream can have produced by the time that its connection closed. */
export function streamedAtMost(elapsedMs: number, shown: Part[] = []): number {
  return Math.ceil((elapsedMs / 1000) * HIDDEN_TOKENS_PER_SECOND) + Buffer.byteLength(JSON.stringify(shown));
}

/** One prompt at the dearest rates that can apply to it. */
export class Ceiling {
  readonly #prompt: Big;
  readonly #outputRate: string;

  private constructor(prompt: Big, outputRate: string) {
    this.#prompt = prompt;
    this.#outputRate = outputRate;
  }

  /** Undefined when there is no price at that instant. */
  static at(instant: number, tariff: Tariff | null, prompt: number): Ceiling | undefined {
    const rates = tariff && highestRates(tariff, instant, prompt);
    return rates ? new Ceiling(costOf(prompt, rates.input), rates.output) : undefined;
  }

  withOutput(tokens: number): Big {
    return this.#prompt.plus(costOf(tokens, this.#outputRate));
  }

  /** How many output tokens `money` pays for, after the prompt. */
  outputFor(money: Big): number {
    const left = money.minus(this.#prompt);
    if (left.lte(0) || new Big(this.#outputRate).eq(0)) return 0;
    return left.times(1e6).div(this.#outputRate).round(0, Big.roundDown).toNumber();
  }
}
