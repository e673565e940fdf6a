import type { Command } from "commander";
import type { PriceFlags } from "../price.ts";

export function registerPrice(program: Command): void {
  program
    .command("price")
    .description("price one request at a model's tariff")
    .argument("<model>", "vendor/model, a model's name alone, or a tariff file")
    .option("--at <instant>", "date, time and zone, such as 2027-01-04T09:30+08:00 (default: now)")
    .option("--input <tokens>", "uncached input tokens")
    .option("--cache-read <tokens>", "input tokens read from the cache")
    .option("--cache-write <tokens>", "input tokens written to the cache for its default lifetime")
    .option("--cache-write-1h <tokens>", "input tokens written to the cache for 1 hour")
    .option("--cache-write-12h <tokens>", "input tokens written to the cache for 12 hours")
    .option("--output <tokens>", "output tokens, reasoning included")
    .option("--currency <code>", "which of the vendor's price lists to use (default: USD, or a file's own)")
    .option("--json", "print JSON")
    .addHelpText(
      "after",
      "\nExample:\n  harnessgrid price deepseek-v4-pro --at 2027-01-04T04:00Z --input 10000 --cache-read 90000 --output 2000",
    )
    .action(async (model: string, flags: PriceFlags) => {
      const { printQuote } = await import("../price.ts");
      await printQuote(model, flags);
    });
}
