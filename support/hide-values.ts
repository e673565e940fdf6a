/** Puts `[NAME]` in place of each value, as it is and as JSON or a URL spells it. Other bytes stay as they are. */
export function hideValues(content: Buffer, values: Record<string, string>): Buffer {
  const spellings = Object.entries(values).flatMap(([name, value]) =>
    [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)].map((text) => ({ name, text })),
  );
  if (spellings.length === 0) return content;
  let bytes = content.toString("latin1");
  // The longest first, since one value may hold another.
  for (const { name, text } of spellings.sort((a, b) => b.text.length - a.text.length)) {
    bytes = bytes.replaceAll(Buffer.from(text).toString("latin1"), `[${name}]`);
  }
  return Buffer.from(bytes, "latin1");
}

export function hideInText(text: string, values: Record<string, string>): string {
  return hideValues(Buffer.from(text), values).toString();
}
