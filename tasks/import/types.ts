import type { TreeEntry } from "../tree.ts";

/** Text, bytes, or something to copy from the source. */
export type Content = string | Buffer | TreeEntry;

/** A Harbor task that is not yet on disk. */
export interface Draft {
  /** Its name in the suite, from which the folder's is made. */
  id: string;
  /** The file, and the line if there is one, that it came from. */
  place: string;
  instruction: string;
  /** The tables of task.toml. */
  config: { artifacts?: string[] } & Partial<Record<"metadata" | "agent" | "verifier" | "environment", object>>;
  /** By path in the task. */
  files: Record<string, Content>;
  /** How it differs from the suite's own task, each as a phrase that follows its name. */
  notes?: string[];
}

/** A sound task of the suite that cannot be made a Harbor task that grades alike. */
export interface Unfit {
  id: string;
  reason: string;
}

export interface ImportOptions {
  skipUnfit?: boolean | undefined;
  allowInternet?: boolean | undefined;
  grade?: string | undefined;
  column?: Record<string, string> | undefined;
  images?: string | undefined;
  package?: string | undefined;
}

export type Entry = Draft | Unfit;
export type Importer = (source: string, options: ImportOptions) => Entry[] | Promise<Entry[]>;
