export async function* lines(texts) {
  let rest = "";
  for await (const text of texts) {
    const parts = (rest + text).split(/\r\n|\r|\n/);
    rest = parts.pop();
    yield* parts;
  }
  yield rest;
}
