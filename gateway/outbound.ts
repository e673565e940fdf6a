import { randomBytes } from "node:crypto";
import { headersToProvider } from "./headers.ts";
import type { Incoming } from "./intake.ts";
import { spliceJson } from "./json-splice.ts";
import { endpointFor, type Model } from "./models.ts";
import { UntranslatableError } from "./protocols/errors.ts";
import { protocolNamed } from "./protocols/index.ts";
import { type Translation, Translator } from "./protocols/translator.ts";
import type { Protocol, Settings } from "./protocols/types.ts";
import { Refusal } from "./refusal.ts";
import type { Pins } from "./types.ts";

/** A request as the provider will get it. */
export interface Outbound {
  protocol: Protocol;
  url: URL;
  /** They hold the key. */
  headers: Record<string, string>;
  body: Buffer;
  settings: Settings;
  /** The provider stops generating, and billing, when the connection closes. */
  stopsOnHangup: boolean;
  /** Set when the harness speaks another protocol. */
  translation: Translation | undefined;
}

/** Tiers that have prices of their own, by the field that asks for them. */
const UNPRICED_TIERS = { service_tier: ["priority", "flex", "scale"], speed: ["fast"] };

/** Turns one session's requests into its model's: translated if need be, pinned, and signed with the key. */
export class Outfitter {
  readonly #model: Model;
  readonly #pins: Pins;
  readonly #key: string | undefined;
  readonly #cacheId = `hg-${randomBytes(8).toString("hex")}`;
  #translator: Translator | undefined;

  constructor(model: Model, pins: Pins, key: string | undefined) {
    this.#model = model;
    this.#pins = pins;
    this.#key = key;
  }

  /** Refuses a request that the model's tariff would not describe. */
  check(incoming: Incoming): void {
    const { conversation, wire } = incoming.parsed();
    const { body } = wire;
    const { id, model, tariff, endpoints } = this.#model;
    const asked = conversation.settings.model;
    if ((asked !== model && asked !== id) || body.models !== undefined) {
      const named = body.models === undefined ? JSON.stringify(asked.slice(0, 200)) : "a list of models";
      throw new WrongModel(403, `this trial's token is for the model "${model}", and the request names ${named}.`);
    }
    for (const [field, tiers] of Object.entries(UNPRICED_TIERS)) {
      if (!tariff || !tiers.includes(body[field] as string) || field in (endpoints[0].compat.extra_body ?? {}))
        continue;
      const advice = "Set it in the model's extra_body, beside a tariff with its prices.";
      throw new Refusal(400, `the model's tariff does not cover "${field}": "${body[field]}". ${advice}`);
    }
  }

  /** Leaves `incoming` as it is, so that it can be prepared again with a lower `maxOutputTokens`. */
  prepare(incoming: Incoming, maxOutputTokens?: number): Outbound {
    const { protocol: name, base_url, compat } = endpointFor(this.#model, incoming.protocol.name);
    const protocol = protocolNamed(name);
    const translation = protocol === incoming.protocol ? undefined : this.#translate(incoming, protocol);
    const { marks, wire: asked } = incoming.parsed();
    const wire = translation?.request ?? { ...asked, body: { ...asked.body } };
    const pins = { ...this.#pins, model: this.#model.model, cacheId: this.#cacheId, maxOutputTokens };
    const isChanged = protocol.pin(wire, pins, compat);

    let body = incoming.bytes;
    if (translation) body = Buffer.from(JSON.stringify(wire.body));
    else if (isChanged) body = incoming.loan.concat(spliceJson(body, asked.body, wire.body, marks));

    const headers: Record<string, string> = {
      ...protocol.upstreamHeaders(this.#key),
      ...(!translation && headersToProvider(incoming.headers)),
      "content-type": "application/json",
      "accept-encoding": "identity",
    };
    for (const [header, value] of Object.entries(compat.extra_headers ?? {})) headers[header.toLowerCase()] = value;
    const url = new URL(protocol.upstreamUrl(base_url, wire));
    const settings = protocol.readSettings(wire);
    const stopsOnHangup = settings.stream && !this.#model.bills_after_hangup && wire.body.background !== true;
    return { protocol, url, headers, body, settings, stopsOnHangup, translation };
  }

  #translate(incoming: Incoming, upstream: Protocol): Translation {
    this.#translator ??= new Translator(upstream, this.#model.endpoints[0].compat);
    try {
      return this.#translator.translate(incoming.protocol, incoming.parsed().conversation);
    } catch (error) {
      throw error instanceof UntranslatableError ? new Untranslatable(400, `${error.message}.`) : error;
    }
  }
}

export class WrongModel extends Refusal {}

/** The harness did nothing wrong, so the attempt cannot be graded. */
export class Untranslatable extends Refusal {}
