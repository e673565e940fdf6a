export function format(amount, currency = "EUR", decimals = 2, grouped = true) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  const number = amount.toLocaleString("en-US", { ...digits, useGrouping: grouped });
  return currency ? `${number} ${currency}` : number;
}
