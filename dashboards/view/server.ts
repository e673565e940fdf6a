import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import * as z from "zod";
import { SEARCH_FIELDS } from "../../analysis/search.ts";
import { leaveRunsUntouched } from "../../results/log-source.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { pageHtml } from "../page.ts";
import { readDashboard } from "../read-dashboard.ts";
import { Folders } from "./folders.ts";
import { checkRequest, HEADERS, Refusal } from "./guards.ts";
import { LiveData } from "./live-data.ts";
import { searchOn } from "./search.ts";
import { Trajectories } from "./trajectories.ts";

/** Tried first, so that a tunnel outlives a restart. */
const USUAL_PORT = 7654;

const COUNT = z.coerce.number().int().min(0);
const TRIAL = z.object({ run: z.string(), trial: z.string().regex(/^(?!\.{0,2}$)[^/\\\0]+$/) });
const PLACE = TRIAL.extend({ attempt: COUNT });
const RANGE = PLACE.extend({ from: COUNT.min(1), to: COUNT });
const NUMBERED = PLACE.extend({ number: COUNT });
const SEARCH = z.object({ q: z.string().min(1).max(1000), in: z.enum(SEARCH_FIELDS).optional(), from: COUNT });

type Route = (query: unknown, signal: AbortSignal) => Promise<string> | string;

export interface ViewOptions {
  port?: number | undefined;
  claims?: string[] | undefined;
}

export interface Viewer {
  url: string;
  runs: string[];
  close(): Promise<void>;
}

/** Serves the dashboards of runs on loopback. With no port it takes the usual one, or any if that is in use. */
export async function startViewer(dirs: string[], { port, claims }: ViewOptions = {}): Promise<Viewer> {
  leaveRunsUntouched();
  const folders = new Folders(dirs);
  const runs = [...new Set(folders.indexes().map(({ run }) => run))];
  const data = new LiveData(folders, () => readDashboard(dirs, { claims }));
  // A damaged run is an error of the command, and the first page finds its data ready.
  await data.json();
  const trajectories = new Trajectories(folders);
  const routes = routesOf(data, trajectories, folders);
  const page = pageHtml();
  const token = randomBytes(16).toString("hex");

  const answer = async (request: IncomingMessage, signal: AbortSignal): Promise<[type: string, body: string]> => {
    const [path = "", ...query] = checkRequest(request, token).split("?");
    if (path === "/") return ["text/html", page];
    const route = routes.get(path);
    if (!route) throw new Refusal(404, "There is no such page.");
    folders.stamp();
    return ["application/json", await route(Object.fromEntries(new URLSearchParams(query.join("?"))), signal)];
  };
  const server = createServer((request, response) => {
    const left = new AbortController();
    response.on("close", () => left.abort());
    answer(request, left.signal).then(
      ([type, body]) => send(response, 200, type, body),
      (error) => send(response, error instanceof Refusal ? error.status : 500, "text/plain", messageOf(error)),
    );
  });

  const listen = (on: number): Promise<unknown> => once(server.listen(on, "127.0.0.1"), "listening");
  await listen(port ?? USUAL_PORT).catch((error) => {
    if (port === undefined) return listen(0);
    throw new InputError(`cannot listen on port ${port}: ${messageOf(error)}. Choose another with --port.`);
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}/`,
    runs,
    close: async () => {
      server.close().closeAllConnections();
      await once(server, "close");
      trajectories.close();
    },
  };
}

function routesOf(data: LiveData, trajectories: Trajectories, folders: Folders): Map<string, Route> {
  const route =
    <Query>(schema: z.ZodType<Query>, answer: (query: Query, signal: AbortSignal) => unknown): Route =>
    async (given, signal) => {
      const { data: query, error } = schema.safeParse(given);
      if (error) throw new Refusal(400, `The parameter "${error.issues[0]?.path.join()}" is missing or not valid.`);
      return JSON.stringify(await answer(query, signal));
    };
  return new Map<string, Route>([
    ["/api/version", () => JSON.stringify(data.version())],
    ["/api/data", () => data.json()],
    ["/api/forks", () => JSON.stringify(trajectories.forks())],
    ["/api/unfinished", () => JSON.stringify(trajectories.unfinished())],
    ["/api/attempts", route(TRIAL, ({ run, trial }) => trajectories.attempts(run, trial))],
    ["/api/outline", route(PLACE.extend({ from: COUNT }), (it) => trajectories.outline(it, it.from))],
    ["/api/steps", route(RANGE, (it) => trajectories.steps(it, it.from, it.to))],
    ["/api/step", route(NUMBERED, (it) => trajectories.wholeStep(it, it.number))],
    ["/api/request", route(NUMBERED, (it, signal) => trajectories.request(it, it.number, signal))],
    ["/api/evidence", route(PLACE, (it) => trajectories.evidence(it))],
    [
      "/api/search",
      route(SEARCH, (it, signal) =>
        searchOn(folders.indexes(), { text: it.q, fields: it.in && [it.in] }, it.from, signal),
      ),
    ],
  ]);
}

/** Only the page is HTML, and it holds nothing from a run. Its own policy is in its head. */
function send(response: ServerResponse, status: number, type: string, body: string): void {
  const policy = `frame-ancestors 'none'${type === "text/html" ? "" : "; default-src 'none'; sandbox"}`;
  const allow = status === 405 && { allow: "GET" };
  response.writeHead(status, {
    ...HEADERS,
    ...allow,
    "content-type": `${type}; charset=utf-8`,
    "content-security-policy": policy,
  });
  response.end(body);
}
