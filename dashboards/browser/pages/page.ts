import type { Dashboard } from "../../dashboard.ts";
import type { Params } from "../route.ts";

export interface PageProps {
  dashboard: Dashboard;
  params: Params;
  isLive: boolean;
}
