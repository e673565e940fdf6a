import type { Command } from "commander";

export function registerTasks(program: Command): void {
  program.command("tasks").description("list, write, import and check tasks");
}
