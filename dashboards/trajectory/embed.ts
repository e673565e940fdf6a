/** The trajectories that a report holds. */
export async function embedTrajectories(_dirs: string[]): Promise<{ markup: string; kept: number; leftOut: number }> {
  return { markup: "", kept: 0, leftOut: 0 };
}
