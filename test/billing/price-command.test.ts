import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { harnessgrid, scratch } from "../support/cli.ts";
import { project } from "../support/grids.ts";

const TOKENS = "--input 10000 --cache-read 90,000 --output 2000";
const price = (line, options) => harnessgrid(["price", ...line.split(" ")], options);

test.each(["UTC", "America/Los_Angeles", "Asia/Shanghai", "Pacific/Kiritimati"])(
  "the host's zone %s changes nothing",
  async (TZ) => {
    const quotes = await Promise.all(
      [
        `deepseek/deepseek-v4-pro --at 2027-01-04T01:00:00Z --currency cny ${TOKENS} --json`,
        `deepseek-v4-pro --at 2027-01-09T09:00+08:00 ${TOKENS} --json`,
      ].map(async (line) => JSON.parse((await price(line, { env: { TZ } })).stdout)),
    );
    expect(quotes).toMatchObject([
      { cost: "0.171", currency: "CNY", tariff_window: "peak" },
      { cost: "0.01254", currency: "USD", tariff_window: "off-peak" },
    ]);
  },
);

test("the manual's examples give what it shows", async () => {
  const manual = readFileSync("docs/tariffs.md", "utf8");
  const cwd = scratch({
    "acme.yaml": `\ufeff${/```yaml\n(# acme.yaml.*?)```/s.exec(manual)[1].replaceAll("\n", "\r\n")}`,
  });
  const examples = [...manual.matchAll(/\$ harnessgrid price (.*?)\n(.*?)\n```/gs)];
  expect(examples).toHaveLength(2);
  for (const [, line, stdout] of examples) {
    expect(await price(line, { cwd })).toMatchObject({ exitCode: 0, stdout, stderr: "" });
  }
});

test("a kind of token with no rate makes the cost unknown", async () => {
  const { exitCode, stdout, stderr } = await price("claude-sonnet-4-5 --cache-write-12h 5 --json");
  expect([exitCode, JSON.parse(stdout).cost]).toEqual([3, null]);
  expect(stderr).toContain("no rate for cache_write_12h");
});

test("a date beyond the known holidays is priced with a warning", async () => {
  const { exitCode, stderr } = await price("deepseek-flash --at 2099-01-05T02:00Z");
  expect([exitCode, stderr]).toEqual([0, expect.stringContaining("lists no holidays after")]);
});

test.each([
  ["deepseek-v4-pro --at 2027-01-04T01:00", "has no time zone"],
  ["deepseek-v4-pro --at 2025-01-04T01:00Z", "No price is known for deepseek-v4-pro before 2026-04-26"],
  ["deepseek-v4-pro --input -5", '--input: "-5" is not a count'],
  ["deepseek-v4-pro --output 1.500", '--output: "1.500" is not a count'],
  ["deepseek-v4-pr", 'Did you mean "deepseek-v4-pro"?'],
  ["gpt-5 --currency CNY", "never converted"],
  ["missing.yaml", "missing.yaml: cannot be read"],
  ["bad.yaml", 'bad.yaml:3:1: output: "free" is not a plain number'],
])("price %s is refused", async (line, cause) => {
  const cwd = scratch({ "bad.yaml": "currency: USD\ninput: 3\noutput: free\n" });
  expect(await price(line, { cwd })).toMatchObject({ exitCode: 2, stdout: "", stderr: expect.stringContaining(cause) });
});

test("a plan shows the rates that its models are priced at", async () => {
  const peak = { multiplier: 2, zone: "UTC", hours: "09:00-12:00" };
  const tariffs = [
    { currency: "USD", input: 3, output: 15 },
    { currency: "EUR", input: 0.5, output: 2, peak },
    undefined,
  ];
  const models = tariffs.map((tariff, index) => ({ id: `m${index}`, base_url: "http://127.0.0.1:9/v1", tariff }));
  const { stdout } = await project({ models }).plan();
  expect(stdout.match(/(?<=openai-chat +)\S.*/g)).toEqual([
    "USD 3 in, 15 out",
    "EUR 0.5 in, 2 out; at peak 1 in, 4 out",
    "unknown",
  ]);
});
