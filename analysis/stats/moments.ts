export function mean(values: number[]): number {
  return sum(values) / values.length;
}

/** The sample covariance, and of a list with itself the sample variance. */
export function covariance(xs: number[], ys: number[]): number {
  const [x, y] = [mean(xs), mean(ys)];
  return xs.reduce((total, value, index) => total + (value - x) * ((ys[index] ?? y) - y), 0) / (xs.length - 1);
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
