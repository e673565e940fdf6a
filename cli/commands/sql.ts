import type { Command } from "commander";

export function registerSql(program: Command): void {
  program
    .command("sql")
    .description("query runs in DuckDB's SQL; the tables are trials, attempts, requests and tool_calls")
    .argument("<query>", "the SQL; DESCRIBE trials lists a table's columns")
    .argument("<runs...>", "run folders")
    .option("--json", "print one array of row objects")
    .addHelpText(
      "after",
      `\nExample:\n  harnessgrid sql "SELECT harness, status, count(*) FROM trials GROUP BY ALL" runs/first`,
    )
    .action(async (query: string, runs: string[], flags: { json?: boolean }) => {
      await (await import("../sql.ts")).printRows(query, runs, flags);
    });
}
