import { transformSync } from "esbuild";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { declarations, typeOf } from "../../adapters/builtin/extensions/code-mode/sdk.ts";
import { task, turns } from "../support/grids.ts";
import { call, expectEachExtendsTheLast, hasNode, matching, runProfile, SANDBOX } from "./support.ts";

const program = (code) => call("run_code", { code });

/** A tool that says how many of its calls have been under way at once. */
const OVERLAP = `export default () => {
  let now = 0, most = 0;
  const run = async () => { most = Math.max(most, ++now); await new Promise((go) => setTimeout(go, 150)); now--; return { text: "", value: most }; };
  return { tools: [{ name: "overlap", description: "", parameters: { type: "object" }, concurrent: true, run }] };
};`;

describe.runIf(hasNode)("code mode", () => {
  test("a program calls the tools from inside the sandbox, and however it ends the loop goes on", async () => {
    const steps = [
      [
        `const name: string = "done"; await tools.write({ file_path: name, content: "a\\nb\\n" });
         console.log("wrote", 1); console.error("aside"); return (await tools.read({ file_path: name })).lines`,
        'wrote 1\naside\n["a","b"]',
      ],
      [`return await tools.bash({ command: "echo hi; exit 3" })`, /^\{"output":"hi\\?n?","exitCode":3\}$/],
      [
        `const fs = await import("node:fs"); return [process.cwd(), process.getuid(), fs.existsSync("done"), typeof name]`,
        `["/app",${SANDBOX === "docker" ? 65534 : 0},true,"undefined"]`,
      ],
      [`return Math.max(...await Promise.all(Array.from({ length: 7 }, () => tools.overlap())))`, "3"],
      [
        `const say = (command) => tools.bash({ command });
         return (await Promise.all([say("sleep 0.1; echo first >f"), say("cat f")]))[1].output.trim()`,
        "first",
      ],
      [`try { await tools.read({ file_path: "no" }) } catch (e) { return e instanceof ToolCallError }`, "true"],
      [
        `console.log("so far");\nawait tools.read({})`,
        /^Error: the program threw ToolCallError on line 2: read: .*so far$/s,
      ],
      [`const a = 1;\nconst = 2`, /^Error: the program threw SyntaxError/],
      [`tools.run_code({ code: "" })`, /^Error: the program threw TypeError.*not a function/],
      [
        `console.log("bye"); process.exit(7)`,
        "Error: the program exited with code 7 before it returned.\n\nIts output:\nbye",
      ],
      [`process.kill(process.ppid, "SIGKILL"); await tools.overlap()`, /^Error: the program was killed/],
      [
        `(async () => { await tools.overlap(); console.log((await tools.bash({ command: "echo hi" })).exitCode) })()`,
        "0",
      ],
      [`await new Promise(() => {})`, "Error: the program awaits a promise that nothing can settle."],
      [`console.log("in"); for (;;);`, /^Error: the program was stopped after 3 seconds of computing.*in$/s],
      [
        `const all = []; for (let i = 0; i < 40; i++) all.push(Buffer.alloc(1e7, 1));
         await new Promise(() => setInterval(() => all.length, 50))`,
        /limit of 150 MiB/,
      ],
      [`console.log("x".repeat(300_000)); return "end"`, /^x{20000,}\n\[The middle is left out.*\nx+\nend$/],
      [
        `tools.bash({ command: "touch begun; while kill -0 " + process.ppid + "; do sleep 0.05; done; mv begun late" });
         tools.bash({ command: "touch never" });
         setInterval(() => require("node:fs").existsSync("begun") && process.exit(1), 20)`,
        /never ran: 1\.$/,
      ],
      [
        `return [require("node:fs").readdirSync(".").sort(), new Map([[1, 2]])]`,
        '[["done","f","late"],"Map(1) { 1 => 2 }"]',
      ],
    ];
    const { trial, asked, results, requests, logged } = await runProfile(
      {
        extends: "code",
        plugins: { "code-mode": { compute_sec: 3, memory_mb: 150, max_parallel: 3 }, "./overlap.ts": {} },
      },
      turns(...steps.map(([code]) => program(code)), call("bash", { command: "true" })),
      {
        sandbox: SANDBOX,
        files: {
          "overlap.ts": OVERLAP,
          ...task("one", {
            toml: SANDBOX === "docker" ? '[agent]\nuser = "nobody"' : "",
            dockerfile: SANDBOX === "docker" ? "RUN chmod 777 /app" : "",
          }),
        },
      },
    );
    expect(results).toEqual([...steps.map(([, result]) => matching(result)), matching(/no tool "bash"/)]);
    expect(trial).toMatchObject({ status: "passed", tool_calls: steps.length + 1 });
    expect(asked[0].tools.map(({ name }) => name)).toEqual(["run_code"]);
    expect(asked[0].system).toMatch(/ {2}read\(input: \{.*file_path: string;.*\}\): Promise<\{ lines: string\[\]/s);
    expectEachExtendsTheLast(requests);
    const [write, read, outer] = logged("call");
    expect(write).toMatchObject({ name: "write", parent: outer.id, ms: expect.any(Number), is_error: false });
    expect(read).toMatchObject({ name: "read", input: '{"file_path":"done"}' });
  });

  test("under a policy a program has nothing but the tools, and a denial labels the trial", async () => {
    const steps = [
      [`await import("node:child_process")`, /^Error: the program threw TypeError/],
      [`return [typeof require, typeof fetch, typeof fs, typeof spawn]`, `[${Array(4).fill('"undefined"')}]`],
      [`setInterval(() => {}, 100); await new Promise(() => {})`, "Error: the program was stopped after 7 seconds."],
      [`await tools.bash({ command: "touch done" })`, /^Error: .*bash was denied by permission policy/],
    ];
    const { trial, results } = await runProfile(
      { extends: "minimal", plugins: { "code-mode": { timeout_sec: 7 }, permissions: { allow: ["bash(ls *)"] } } },
      turns(...steps.map(([code]) => program(code))),
    );
    expect(results).toEqual(steps.map(([, result]) => matching(result)));
    expect(trial).toMatchObject({ status: "failed", label: "tool-denied" });
  });
});

describe("the SDK's types", () => {
  test("say what the schema says", () => {
    const tree = z.object({
      kind: z.enum(["a", "b"]).default("a").describe("Ends */ here."),
      "odd-key": z.array(z.union([z.string(), z.int()])).nullable(),
      counts: z.record(z.string(), z.number()),
      get children() {
        return z.array(tree).optional();
      },
    });
    expect(typeOf(z.toJSONSchema(tree, { io: "input" })).split("\n")).toEqual([
      "{",
      '  /** Ends *\\/ here. Default: "a". */',
      '  kind?: ("a" | "b");',
      '  "odd-key": ((string | number)[] | null);',
      "  counts: Record<string, number>;",
      "  children?: unknown[];",
      "}",
    ]);
  });

  test("are valid TypeScript for any schema at all", () => {
    const key = fc.constantFrom(
      "type",
      "properties",
      "items",
      "anyOf",
      "allOf",
      "enum",
      "const",
      "$ref",
      "description",
    );
    const values = [fc.constantFrom("object", "array", "string", "#", "#/items", "*/", null, -1), fc.string()];
    const schema = fc.object({ key: fc.oneof(key, fc.string()), values, maxDepth: 4 });
    const property = fc.property(fc.string(), schema, (name, parameters) => {
      transformSync(declarations([{ name, description: name, parameters }]), { loader: "ts" });
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
