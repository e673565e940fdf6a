import { format } from "./lib/format.mjs";
import { money as show } from "./lib/index.mjs";

export const line = ({ name, price, currency }) => `${name}: ${format(price, currency)}`;
export const tip = (amount, ...style) => `Tip: ${show(amount / 10, ...style)}`;
