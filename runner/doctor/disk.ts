import { accessSync, constants, existsSync, statfsSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, resolve } from "node:path";
import { MB } from "../../sandbox/caps.ts";
import { messageOf } from "../../support/errors.ts";
import type { Finding } from "../../support/finding.ts";
import { cachePath } from "../../support/package-path.ts";

const LEAST_MB = 100;

export function checkDisks(runDir: string): Finding[] {
  return [
    checkFolder("disk: runs", runDir, 1_024, "give another folder with -o"),
    checkFolder("disk: cache", cachePath(), 2_048, "set HARNESSGRID_CACHE to another folder"),
    checkFolder("disk: temporary", tmpdir(), 1_024, "set TMPDIR to another folder"),
  ];
}

export function checkSpace(check: string, place: string, freeMb: number, ampleMb: number, fix: string): Finding {
  const detail = `${(freeMb / 1024).toFixed(1)} GiB free in ${place}`;
  if (freeMb >= ampleMb) return { check, status: "ok", detail };
  const status = freeMb < LEAST_MB ? "failed" : "warning";
  return { check, status, detail, fix: `Make room for ${ampleMb / 1024} GiB, or ${fix}.` };
}

function checkFolder(check: string, path: string, ampleMb: number, otherwise: string): Finding {
  let existing = resolve(path);
  while (!existsSync(existing)) existing = dirname(existing);
  try {
    if (!statSync(existing).isDirectory()) throw new Error(`${existing} is not a folder`);
    accessSync(existing, constants.W_OK);
    const { bavail, bsize } = statfsSync(existing);
    return checkSpace(check, path, (bavail * bsize) / MB, ampleMb, otherwise);
  } catch (error) {
    return {
      check,
      status: "failed",
      detail: messageOf(error),
      fix: `Make it a folder that you can write, or ${otherwise}.`,
    };
  }
}
