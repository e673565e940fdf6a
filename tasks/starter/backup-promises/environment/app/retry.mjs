export function withRetry(action, tries, done) {
  action((error, value) => {
    if (error?.transient && tries > 1) return withRetry(action, tries - 1, done);
    done(error, value);
  });
}
