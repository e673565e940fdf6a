export function parseWeight(text) {
  const [, amount, unit] = /^(\d+) (g|kg)$/.exec(text);
  return Number(amount) * (unit === "kg" ? 1000 : 1);
}
