export { groupBy } from "../../support/group.ts";
