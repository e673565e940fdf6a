export const withLast =
  (action, ...last) =>
  (first) =>
    action(first, ...last);
