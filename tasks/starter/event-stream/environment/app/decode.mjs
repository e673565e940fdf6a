export async function* decode(chunks) {
  const source = chunks[Symbol.asyncIterator]();
  for (let step = await source.next(); !step.done; step = await source.next()) {
    yield new TextDecoder().decode(step.value);
  }
}
