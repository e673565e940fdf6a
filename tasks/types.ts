import type { Environment } from "../sandbox/types.ts";

export interface Phase {
  /** A name or a UID. Default: the image's user. */
  user: string | undefined;
  timeoutMs: number | undefined;
}

/** A stdio server runs in the sandbox, and a URL is reached from there. */
export type McpServer =
  | { name: string; transport: "stdio"; command: string; args: string[]; env: Record<string, string> }
  | { name: string; transport: "streamable-http" | "sse"; url: string; headers: Record<string, string> };

export interface Task {
  name: string;
  dir: string;
  /** Changes whenever anything that could change a result does. */
  hash: string;
  instruction: string;
  metadata: Record<string, unknown>;
  environment: Environment;
  agent: Phase;
  verifier: Phase & { env: Record<string, string> };
  /** Undefined when the task has no `solution/solve.sh`. */
  solution: { env: Record<string, string> } | undefined;
  mcpServers: McpServer[];
  /** A folder of the image that holds `NAME/SKILL.md`. */
  skillsDir: string | undefined;
  /** What the task asks for that no sandbox honours, each as a phrase such as "multiple steps". */
  unsupported: string[];
}
