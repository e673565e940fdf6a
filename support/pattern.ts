/** A pattern that matches just this text. `RegExp.escape` needs Node 24. */
export function literalPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
