import { eachLimited } from "./limit.mjs";
import { withRetry } from "./retry.mjs";

export function backUp(remote, names, done) {
  remote.lock((lockError, token) => {
    if (lockError) return done(lockError);
    const finish = (error, value) =>
      remote.unlock(token, (late) => (error || late ? done(error || late) : done(null, value)));
    const send = (name, sent) =>
      withRetry(
        (tried) => remote.put(token, name, tried),
        3,
        (error, key) => (error?.code === "GONE" ? sent(null, null) : sent(error, key)),
      );
    eachLimited(names, 2, send, (error, keys) => {
      if (error) return finish(error);
      const kept = keys.filter((key) => key !== null);
      if (kept.length === 0) return finish(null, null);
      remote.commit(token, kept, finish);
    });
  });
}
