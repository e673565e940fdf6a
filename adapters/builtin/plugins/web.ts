import * as z from "zod";
import type { ConfigOf } from "../../../profiles/plugins/index.ts";
import { allows } from "../../../sandbox/network/policy.ts";
import { quote } from "../../../sandbox/quote.ts";
import { hasNetwork } from "../../../tasks/steps.ts";
import { asset } from "../../asset.ts";
import { PLACES } from "../../cli-harness.ts";
import { clip, defineTool, shellText, ToolError } from "../tool.ts";
import type { Agent, Hooks, ToolResult } from "../types.ts";
import { runScript } from "../workspace.ts";

const MAX_SHOWN_CHARACTERS = 40_000;
const CONCURRENT = { concurrent: true };

export function web(agent: Agent, { search_url }: ConfigOf<"web">): Hooks {
  if (!hasNetwork(agent.task)) return {};
  const fetchSchema = z.object({
    url: shellText.max(8_192).regex(/^https?:\/\//i, "must start with http:// or https://"),
  });
  const searchSchema = z.object({ query: z.string().min(1).max(1_000) });
  const urlOf = (query: string): string => search_url.replaceAll("{query}", encodeURIComponent(query.toWellFormed()));
  const tools = [
    defineTool("web_fetch", "Gives a web page as text.", fetchSchema, ({ url }) => page(agent, url), CONCURRENT),
    defineTool("web_search", "Searches the web.", searchSchema, ({ query }) => page(agent, urlOf(query)), CONCURRENT),
  ];
  const searchHost = URL.parse(urlOf(""))?.hostname.replace(/^\[|\]$/g, "") ?? "";
  return { tools: allows(agent.task.agent.policy, searchHost) ? tools : tools.slice(0, 1) };
}

async function page(agent: Agent, address: string): Promise<ToolResult> {
  const command = quote(PLACES.node, "--no-warnings", "--input-type=module", "--eval", asset("web-fetch.mjs"), address);
  const output = await runScript(agent, `NODE_OPTIONS= NODE_USE_ENV_PROXY=1 exec ${command}`);
  const headerEnd = output.indexOf("\n");
  const { url, status, type } = JSON.parse(output.toString("utf8", 0, headerEnd));
  const body = output.subarray(headerEnd + 1);
  if (body.includes(0)) throw new ToolError(`${url} is not text (${type}). Download it with bash.`);
  const decoded = new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1]).decode(body);
  const content = /html/i.test(type) ? await readable(decoded) : decoded;
  const whole = `HTTP ${status} from ${url}\n\n${content}`;
  return { text: clip(whole, MAX_SHOWN_CHARACTERS), whole, value: content, isError: status >= 400 };
}

async function readable(html: string): Promise<string> {
  const { convert } = await import("html-to-text");
  return convert(html, {
    wordwrap: false,
    limits: { maxDepth: 200 },
    selectors: [{ selector: "img", format: "skip" }],
  });
}
