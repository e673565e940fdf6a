#!/bin/bash
cd /app
sed -i '1c\
export function format(amount, options = {}, ...more) {\
  if (typeof options !== "object" || options === null || more.length > 0) throw new TypeError("Pass one options object");\
  const { currency = "EUR", decimals = 2, grouped = true } = options;' lib/format.mjs
cat >lib/positional.mjs <<'END'
import { format } from "./format.mjs";

export const positional = (amount, currency, decimals, grouped) => format(amount, { currency, decimals, grouped });
END
sed -i '1c export { positional as money } from "./positional.mjs";' lib/index.mjs
sed -i 's/format(price, currency)/format(price, { currency })/' receipt.mjs
