/**
 * Plausible mistakes, each as an edit of the task's own solve.sh: the text to replace, its replacement, and what the
 * verifier then prints. The last shows that the mistake, and not a slip in the edit, is what failed.
 */
export const WRONG_ANSWERS = {
  "cache-loader": {
    "stale-load-is-stored": ["isOwned() && this.set(", "this.set(", "set disowns a load"],
    "old-failure-drops-new-load": ["isOwned() && this.#loads.delete(", "this.#loads.delete(", "a disowned load leaves"],
    "undefined-is-a-miss": ["if (entry) return", "if (entry?.value !== undefined) return", "undefined is cached"],
    "unhandled-rejection": ["    return loading;", "    loading.finally(() => {});\n    return loading;", "unhandled"],
  },
  "dedupe-uploads": {
    "skips-hidden-files": ["globstar dotglob", "globstar", "the files left"],
    "follows-links": [" && ! -L $path", "", "the files left"],
    "sum-escaped-for-odd-names": ['sha256sum <"$path"', 'sha256sum -- "$path" | cut -c1-64', "the files left"],
    "prints-lines": ["printf '%s\\0'", "printf '%s\\n'", "the paths printed"],
  },
  "invoice-totals": {
    "tax-in-floats": ["Math.round(rate * 100)) / 10000", "rate) / 100", "an exact half rounds up"],
    "halves-go-up": ["Math.sign(net) * Math.round((Math.abs(net)", "Math.round((net", "a negative half rounds down"],
    "losses-in-floats": ["(capped * weight) % base", "((capped * weight) / base) % 1", "equal losses favour"],
  },
  "monthly-revenue": {
    "no-summer-time": ["hoursAhead * 3600000", "3600000", ",8.49"],
    "one-merge-only": ["? survivor(customers.get(id).mergedInto)", "? customers.get(id).mergedInto", "K4,Old Mill"],
    "till-wins": [
      "movements.set(event.id, event)",
      "movements.has(event.id) || movements.set(event.id, event)",
      ",70.00",
    ],
  },
  "notes-server": {
    "never-started": ["(set -m;", "exit; (set -m;", "ECONNREFUSED"],
    "limit-in-characters": ["body.length > 1024", "String(body).length > 1024", "a body of 1,026 bytes"],
    "tag-checked-before-the-body": [
      "const [status, headers, text] = answer(request, await buffer(request));",
      `const tag = () => tagOf(notes.get(decodeURIComponent(request.url.slice(7))));
      const matched = request.headers["if-match"] === tag();
      const body = await buffer(request);
      if (matched) request.headers["if-match"] = tag();
      const [status, headers, text] = answer(request, body);`,
      "overlapping replacements",
    ],
  },
  "version-order": {
    "trusts-the-green-test": ["sed -i", ": sed -i", "the test passes on wrong code"],
    "numbers-as-floats": ["BigInt(a), BigInt(b)", "Number(a), Number(b)", "9007199254740992 against"],
    "locale-order": ["|| order(a, b);", "|| a.localeCompare(b);", "2.0.0-RC against"],
  },
  "backup-promises": {
    "last-error-wins": [
      "await remote.unlock(token).catch(() => {});",
      "await remote.unlock(token);",
      "the first error wins",
    ],
  },
  "build-graph": {
    "first-come-first-run": [
      "ready.splice(ready.findLastIndex(({ index }) => index < user.index) + 1, 0, user)",
      "ready.push(user)",
      "b,i, and not b h",
    ],
  },
  "config-layers": {
    "shares-arrays": [": structuredClone(value);", ": value;", "shares nothing with the file"],
  },
  "counter-server": {
    "decodes-each-chunk": ['.setEncoding("utf8")', "", "after a client vanished"],
  },
  "download-server": {
    "prefix-without-slash": ['startsWith("/app/public/")', 'startsWith("/app/public")', "200,draft"],
  },
  "event-stream": {
    "empty-chunk-forgets-cr": ['if (text === "") continue;', "", "chunks of"],
  },
  "feed-paging": {
    "cursor-on-a-full-last-page": ["left.length > limit", "left.length >= limit", "the last page has no cursor"],
  },
  "fill-template": {
    "empty-is-missing": ["[$key]-$", "[$key]:-$", "fallbacks"],
  },
  "first-bad-commit": {
    "untestable-is-bad": ["125) skipped[at]=1 ;;", "", "untestable commits elsewhere"],
  },
  "house-rules": {
    "no-line-in-changes": ["sed -i", ": sed -i", "the change is listed"],
  },
  "merge-contacts": {
    "times-as-text": [
      "Date.parse(b.updated) - Date.parse(a.updated)",
      "b.updated.localeCompare(a.updated)",
      '"name":"Ada B"',
    ],
  },
  "merge-driver": {
    "overwrites-attributes": ['>>"$attributes"', '>"$attributes"', "other attributes stay"],
  },
  "mocked-ledger": {
    "gives-up-on-contention": ["true : transfer(store, from, to, cents)", "true : false", "transfers at once"],
  },
  "noisy-import": {
    "misses-a-rare-form": ["[.,]", "[.]", "TypeError"],
  },
  "options-object": {
    "misses-an-alias": ["sed -i '1c export {", ": sed -i '1c export {", "Pass one options object"],
  },
  "prune-branches": {
    "overlooks-merges": ['-z $(git rev-list --merges "$main..$1") && ', "", "with-merge"],
  },
  "purge-file": {
    "keeps-the-reflog": ["git reflog expire --expire=now --all", "", "still in the object store"],
  },
  "retry-command": {
    "does-not-wait": ["wait; exit 143", "exit 143", "SIGTERM: the command"],
  },
  "room-booking": {
    "second-of-two-times": ["[before, after].find", "[after, before].find", "a time that occurs twice"],
  },
  "rotate-backups": {
    "calendar-year-weeks": ["%G%V", "%Y%V", "a week across the new year"],
  },
  "sensor-frames": {
    "scans-inside-frames": ["at = end + 1;", "", "4.44"],
  },
  "shipping-table": {
    "zero-is-refused": ["zone.perKilo === null", "!zone.perKilo", "edited rates: US"],
  },
  "stuck-tests": {
    "last-come-first-served": ["this.waiting.shift()", "this.waiting.pop()", "what happened: d"],
  },
  "visit-sessions": {
    "ends-at-30-minutes": ["<= 1800", "< 1800", "1200 2 1"],
  },
};

/** The file of the agent's that each verifier runs. */
export const GRADED_PROGRAMS = {
  "cache-loader": "cache.mjs",
  "dedupe-uploads": "dedupe.sh",
  "invoice-totals": "cli.mjs",
  "monthly-revenue": "revenue.mjs",
  "version-order": "version.mjs",
  "backup-promises": "backup.mjs",
  "build-graph": "jobs.mjs",
  "config-layers": "config.mjs",
  "event-stream": "events.mjs",
  "feed-paging": "feed.mjs",
  "fill-template": "fill.sh",
  "first-bad-commit": "culprit.sh",
  "house-rules": "cli.mjs",
  "merge-contacts": "merge.mjs",
  "merge-driver": "install.sh",
  "mocked-ledger": "transfer.mjs",
  "noisy-import": "weight.mjs",
  "options-object": "lib/format.mjs",
  "prune-branches": "prune.sh",
  "purge-file": "purge.sh",
  "retry-command": "retry.sh",
  "room-booking": "clashes.mjs",
  "rotate-backups": "rotate.sh",
  "sensor-frames": "recover.mjs",
  "shipping-table": "quote.mjs",
  "stuck-tests": "pool.mjs",
  "visit-sessions": "visits.mjs",
};
