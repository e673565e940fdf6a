import type { Command } from "commander";
import { registerCat } from "./cat.ts";
import { registerClean } from "./clean.ts";
import { registerCompare } from "./compare.ts";
import { registerCost } from "./cost.ts";
import { registerDemo } from "./demo.ts";
import { registerDoctor } from "./doctor.ts";
import { registerExport } from "./export.ts";
import { registerFailures } from "./failures.ts";
import { registerFork } from "./fork.ts";
import { registerGate } from "./gate.ts";
import { registerHarnesses } from "./harnesses.ts";
import { registerImport } from "./import.ts";
import { registerInit } from "./init.ts";
import { registerPlan } from "./plan.ts";
import { registerPrice } from "./price.ts";
import { registerProfiles } from "./profiles.ts";
import { registerRegrade } from "./regrade.ts";
import { registerReplay } from "./replay.ts";
import { registerReport } from "./report.ts";
import { registerReproduce } from "./reproduce.ts";
import { registerRun } from "./run.ts";
import { registerSearch } from "./search.ts";
import { registerShow } from "./show.ts";
import { registerSql } from "./sql.ts";
import { registerTasks } from "./tasks.ts";
import { registerView } from "./view.ts";

// A command's module only declares its flags. Its action imports the rest, so that `--help` stays quick.
export const COMMANDS: ((program: Command) => void)[] = [
  registerDemo,
  registerInit,
  registerDoctor,
  registerPlan,
  registerRun,
  registerClean,
  registerCompare,
  registerGate,
  registerReproduce,
  registerCost,
  registerPrice,
  registerSql,
  registerReport,
  registerView,
  registerFailures,
  registerShow,
  registerSearch,
  registerCat,
  registerImport,
  registerExport,
  registerReplay,
  registerFork,
  registerRegrade,
  registerTasks,
  registerProfiles,
  registerHarnesses,
];
