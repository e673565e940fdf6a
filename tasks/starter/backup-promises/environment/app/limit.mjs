export function eachLimited(items, limit, action, done) {
  const results = [];
  let [started, running, failure] = [0, 0, null];
  function fill() {
    while (!failure && running < limit && started < items.length) {
      const index = started++;
      running++;
      action(items[index], (error, value) => {
        running--;
        failure ??= error;
        results[index] = value;
        fill();
      });
    }
    if (running === 0) failure ? done(failure) : done(null, results);
  }
  fill();
}
