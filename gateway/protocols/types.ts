import type { Usage } from "../../billing/usage.ts";
import type { Compat } from "./compat.ts";
import type { Json } from "./json.ts";
import type { ReplyBuilder } from "./reply-builder.ts";

export const PROTOCOL_NAMES = ["openai-chat", "openai-responses", "anthropic-messages", "gemini"] as const;
export type ProtocolName = (typeof PROTOCOL_NAMES)[number];

/** One wire format. Readers accept JSON of any shape. */
export interface Protocol {
  name: ProtocolName;
  /** Recognises the path and query of a POST. Whatever precedes the endpoint, such as `/v1`, is ignored. */
  route(target: string): Route | undefined;
  /** Where the request goes, given the model's `base_url`. */
  upstreamUrl(baseUrl: string, request: WireRequest): string;
  /** What every upstream request needs. Headers forwarded from the harness go on top, except its credentials. */
  upstreamHeaders(key: string | undefined): Record<string, string>;

  readRequest(request: WireRequest): Conversation;
  /** The settings alone, without the cost of reading the messages. */
  readSettings(request: WireRequest): Settings;
  /** Edits the request and the top level of its body, and says whether that changed. Also asks a stream for its usage. */
  pin(request: WireRequest, pins: Pins, compat: Compat): boolean;
  /** Throws an `UntranslatableError` rather than drop something that changes the task. */
  writeRequest(conversation: Conversation, compat: Compat): WireRequest;

  /** Used through `ReplyReader`. */
  replyDecoder(builder: ReplyBuilder): ReplyDecoder;
  /** The key under which replies hold their usage. */
  usageKey: string;
  /** `usage` is null when the counts that the bill needs are missing or contradict each other. */
  readUsage(raw: Json): Counts;
  /** `asked` is the request that the reply answers. */
  writeReply(reply: Reply, asked: Conversation): Json;
  streamWriter(asked: Conversation): StreamWriter;
  /** Worded so that this protocol's clients recognise the kind. */
  writeError(status: number, error: ApiError): Json;
  /** The answer to a `count-tokens` request. */
  writeTokenCount?(tokens: number): Json;
}

export interface Route {
  /** `count-tokens` calls are free and produce no message. */
  kind: "generate" | "count-tokens";
  /** Empty or starting with `?`. Never holds a key. */
  query: string;
  /** Gemini names these two in the path, the others in the body. */
  model?: string;
  stream?: boolean;
}

export interface WireRequest extends Route {
  body: Json;
}

/** What the gateway imposes on a request. An absent value leaves the harness's own. */
export interface Pins {
  model: string;
  effort?: string | undefined;
  temperature?: number | undefined;
  top_p?: number | undefined;
  maxOutputTokens?: number | undefined;
  /** Keeps a trial's prompt cache apart from the others', where `Compat.cache_id_field` says how. */
  cacheId?: string | undefined;
}

export interface Settings extends Omit<Pins, "cacheId"> {
  /** The level as named on the wire, in lower case, or `off` however the protocol spells that. */
  effort?: string | undefined;
  stream: boolean;
  /** How many alternative replies were asked for. Each may use `maxOutputTokens`. */
  choices: number;
}

export interface Conversation {
  /** The instructions that precede the first message. */
  system: string;
  messages: Message[];
  tools: Tool[];
  /** Tools that the provider itself runs, such as its web search, by type. */
  providerTools: string[];
  toolChoice?: ToolChoice | undefined;
  parallelToolCalls?: boolean | undefined;
  stopSequences?: string[] | undefined;
  /** The JSON Schema that the reply's text must satisfy. Empty for any JSON. */
  outputSchema?: Json | undefined;
  settings: Settings;
  /** Fields that change the task and that only the request's own protocol can express. */
  untranslatable: string[];
}

export type ToolChoice = "auto" | "none" | "required" | { name: string };

/** Tool results are parts of a `user` message. */
export interface Message {
  role: "system" | "user" | "assistant";
  parts: Part[];
}

export type Part = Content | ReasoningPart | ToolCallPart | ToolResultPart;
export type Content = TextPart | ImagePart | OpaquePart;

export interface TextPart {
  type: "text";
  text: string;
  /** Responses marks a message as commentary or as the answer, and its models do worse without the mark. */
  phase?: string | undefined;
}

export interface ImagePart {
  type: "image";
  /** A `data:` URL or a web address. */
  url: string;
}

/** Something that only its own protocol can express, such as audio or a provider-side search. */
export interface OpaquePart {
  type: "opaque";
  kind: string;
  value: Json;
}

export interface ReasoningPart {
  type: "reasoning";
  text: string;
  signature?: Signature | undefined;
}

/** A provider's seal on its reasoning. It means nothing in another protocol. */
export interface Signature {
  protocol: ProtocolName;
  value: string;
  /** Fields that must go back with it. */
  extra?: Json | undefined;
}

export interface ToolCallPart {
  type: "tool-call";
  id: string;
  name: string;
  /** JSON as the model wrote it, so not always valid. */
  arguments: string;
}

export interface ToolResultPart {
  type: "tool-result";
  callId: string;
  content: Content[];
  isError: boolean;
}

export interface Tool {
  /** `namespace__name` for a tool in a namespace. */
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: Json;
  namespace?: string | undefined;
  /** A `freeform` tool takes plain text, which its calls carry as the argument `input`. `search` finds more tools. */
  form?: "freeform" | "search" | undefined;
}

/** Text and reasoning arrive in pieces and other parts whole. `progress` is output towards a part not yet whole. */
export type ReplyEvent = TextPart | ReasoningPart | ToolCallPart | ImagePart | OpaquePart | { type: "progress" };

/** `fault` is the provider giving up, as in DeepSeek's `insufficient_system_resource`. */
export type StopReason = "end" | "tool-calls" | "length" | "filtered" | "context-overflow" | "fault" | "other";

export interface Counts {
  usage: Usage | null;
  /** The share of `usage.output` that was reasoning. */
  reasoningTokens: number | null;
}

export interface Reply extends Counts {
  id: string | null;
  model: string | null;
  fingerprint: string | null;
  parts: Part[];
  stop: StopReason | null;
  /** The provider's own word for `stop`. */
  rawStop: string | null;
  /** False when `usage` is unknown or only an early snapshot, and so a lower bound. */
  usageIsFinal: boolean;
  rawUsage: Json | null;
  /** OpenRouter's own figure, in USD. */
  reportedCost: string | null;
  /** An error that arrived in place of, or in the middle of, the message. */
  error: ApiError | null;
  /** A whole message arrived: a stream's end marker, or a document that holds a message. */
  ended: boolean;
}

export interface ApiError {
  kind: "context-overflow" | "bad-request" | "auth" | "quota" | "rate-limit" | "server";
  message: string;
}

export interface ReplyDecoder {
  /** One server-sent event, parsed. */
  event(data: Json): void;
  /** A reply that was not streamed. */
  document(body: Json): void;
  /** The `[DONE]` line. */
  done?(): void;
}

/** Each method returns the text to send, which may be empty. */
export interface StreamWriter {
  start(soFar: Reply): string;
  write(event: ReplyEvent): string;
  /** The stop reason, the usage and the end marker. */
  end(reply: Reply): string;
  fail(error: ApiError): string;
}
