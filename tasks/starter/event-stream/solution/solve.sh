#!/bin/bash
cd /app
cat >decode.mjs <<'END'
export async function* decode(chunks) {
  const decoder = new TextDecoder();
  for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
}
END
cat >lines.mjs <<'END'
export async function* lines(texts) {
  let [rest, afterReturn] = ["", false];
  for await (const text of texts) {
    if (text === "") continue;
    const parts = (rest + (afterReturn ? text.replace(/^\n/, "") : text)).split(/\r\n|\r|\n/);
    afterReturn = text.endsWith("\r");
    rest = parts.pop();
    yield* parts;
  }
}
END
sed -i 's|line.split.*|line.split(/: ?(.*)/s);|; s/value || id/value/; s/field === "" && .*/line === "") {/
  s/yield {/if (data.length > 0) &/' events.mjs
