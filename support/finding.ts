/** One line of `doctor`. A `warning` stops no run that was asked about. */
export interface Finding {
  check: string;
  status: "ok" | "warning" | "failed";
  detail: string;
  /** What to do about it, unless it is `ok`. */
  fix?: string;
}
