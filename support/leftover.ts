/** Something of ours that `clean` can remove. */
export interface Leftover {
  kind: "container" | "network" | "volume" | "image" | "pod" | "temporary" | "verifier";
  name: string;
  /** The value of its `OWNER_LABEL`. */
  owner: string | undefined;
  /** Resolves also when it is gone already. */
  remove(): Promise<unknown>;
}
