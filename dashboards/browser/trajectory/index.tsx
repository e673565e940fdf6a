import type { VNode } from "preact";
import type { PageProps } from "../pages/page.ts";

export function TrajectoryView(_props: PageProps): VNode {
  return <p>This page holds no trajectories.</p>;
}

export function SearchView(_props: PageProps): VNode {
  return <p>This page holds no trajectories.</p>;
}
