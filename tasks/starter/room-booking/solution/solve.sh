#!/bin/bash
cd /app
sed -i '/^const within/d; s/within(a.start, b) .*/a.start < b.end \&\& b.start < a.end;/
  s/=== booking.room/& \&\& other.id !== booking.id/' clashes.mjs
sed -i 's/+ Number(minutes)/+ Number(String(hours).startsWith("-") ? -minutes : minutes)/' zones.mjs
sed -i '/return wall - /,$d' zones.mjs
cat >>zones.mjs <<'END'
  const [before, after] = [-1, 1].map((days) => wall - offsetAt(zone, wall + days * 86400000));
  return [before, after].find((instant) => instant + offsetAt(zone, instant) === wall) ?? before;
}
END
sed -i '/const first/,$d' series.mjs
cat >>series.mjs <<'END'
  return Array.from({ length: weeks }, (_, week) => new Date(Date.parse(date) + week * WEEK).toISOString().slice(0, 10))
    .filter((day) => !skip.includes(day))
    .map((day) => instantOf(zone, day, time))
    .map((start) => ({ start, end: start + minutes * 60000 }));
}
END
