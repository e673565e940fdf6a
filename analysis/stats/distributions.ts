// Written here because the one npm family as precise as SciPy adds over 200 packages for these few functions.

/** The x at which the Beta(a, b) distribution has `probability` below it. */
export function betaQuantile(probability: number, a: number, b: number): number {
  const logBeta = logBetaOf(a, b);
  let [low, high, x] = [0, 1, a / (a + b)];
  // Newton's method, which gives way to bisection whenever it would leave what is known to hold the answer.
  for (let step = 0; step < 100; step++) {
    const excess = betaCdf(x, a, b, logBeta) - probability;
    if (excess < 0) low = x;
    else high = x;
    const next = x - excess / Math.exp((a - 1) * Math.log(x) + (b - 1) * Math.log1p(-x) - logBeta);
    if (Math.abs(next - x) < 1e-11 * Math.min(x, 1 - x)) return next;
    x = next > low && next < high ? next : (low + high) / 2;
  }
  return x;
}

/** The t for which Student's distribution has `confidence` between −t and t. */
export function criticalT(confidence: number, degreesOfFreedom: number): number {
  const x = betaQuantile(confidence, 0.5, degreesOfFreedom / 2);
  return Math.sqrt((degreesOfFreedom * x) / (1 - x));
}

/** The chance of at most `heads` in `tosses` of a fair coin. */
export function fairCoinCdf(heads: number, tosses: number): number {
  return heads >= tosses ? 1 : betaCdf(0.5, tosses - heads, heads + 1, logBetaOf(tosses - heads, heads + 1));
}

/** The regularised incomplete beta function, by its continued fraction and Lentz's method. */
function betaCdf(x: number, a: number, b: number, logBeta: number): number {
  const convergesSlowly = x > (a + 1) / (a + b + 2);
  return convergesSlowly ? 1 - betaFraction(1 - x, b, a, logBeta) : betaFraction(x, a, b, logBeta);
}

function betaFraction(x: number, a: number, b: number, logBeta: number): number {
  let fraction = 1;
  let upper = 1;
  let lower = 0;
  for (let n = 1, change = 0; Math.abs(change - 1) > 1e-15; n++) {
    const m = Math.floor(n / 2);
    const term = ((n % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x) / ((a + n - 1) * (a + n));
    upper = 1 + term / upper || 1e-300;
    lower = 1 / (1 + term * lower || 1e-300);
    change = upper * lower;
    fraction *= change;
  }
  return Math.exp(a * Math.log(x) + b * Math.log1p(-x) - logBeta) / (a * fraction);
}

function logBetaOf(a: number, b: number): number {
  return logGamma(a) + logGamma(b) - logGamma(a + b);
}

/** Stirling's series, which is exact to double precision from 20 up. */
function logGamma(x: number): number {
  if (x < 20) return logGamma(x + 1) - Math.log(x);
  const series = 1 / (12 * x) - 1 / (360 * x ** 3) + 1 / (1260 * x ** 5) - 1 / (1680 * x ** 7);
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + series;
}
