export async function reminder(debt, render) {
  const write = render ?? (await import("./lib/index.mjs")).money;
  return `Please pay ${write(debt.amount, debt.currency, debt.currency === "JPY" ? 0 : undefined)}.`;
}
