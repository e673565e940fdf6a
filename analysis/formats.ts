// Counts, shares, times and lists as every table and sentence writes them.

export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** The first few names, and how many more there are. */
export function someOf(names: string[], most = 3): string {
  const shown = names.length > most + 1 ? names.slice(0, most) : names;
  return shown.join(", ") + (shown === names ? "" : ` and ${formatCount(names.length - most)} more`);
}

export function formatCount(count: number): string {
  // The first use of a locale takes 10 ms, which a short command would notice.
  return Number.isInteger(count) && Math.abs(count) < 1000 ? String(count) : count.toLocaleString("en-US");
}

/** Only none is 0 and only all is 100. */
export function percent(share: number): string {
  if (share === 0 || share === 1) return String(share * 100);
  return Math.min(Math.max(share * 100, 0.1), 99.9).toFixed(1);
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const [seconds, minutes] = [Math.round(ms / 1000), Math.round(ms / 60_000)];
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function capitalised(text: string): string {
  return text.replace(/^./, (letter) => letter.toUpperCase());
}
