// What the importers build their tasks from.
import { hash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { posix } from "node:path";
import * as z from "zod";
import { InputError } from "../../support/errors.ts";
import { packagePath } from "../../support/package-path.ts";
import type { TreeEntry } from "../tree.ts";
import type { Content, ImportOptions } from "./types.ts";

const assets = new Map<string, Buffer>();

/** A script that is the same in every task of a suite. A source's text reaches it only through files of data. */
export function asset(name: string): Buffer {
  const content = assets.get(name) ?? readFileSync(packagePath("tasks/import/assets", name));
  assets.set(name, content);
  return content;
}

export function script(...lines: string[]): string {
  return ["#!/bin/bash", ...lines, ""].join("\n");
}

/** The entries of a listed folder, placed under `folder` in the task. */
export function placed(folder: string, tree: TreeEntry[]): Record<string, Content> {
  return Object.fromEntries(tree.map((entry) => [`${folder}/${entry.path}`, entry]));
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** A name that is safe as a folder, in a Dockerfile and in an image's tag. */
export function slugOf(id: string): string {
  const slug = id
    .replace(/[^A-Za-z0-9._-]+/g, "-")
    .replace(/[._-]{2,}/g, (run) => (run === "__" ? run : "-"))
    .slice(0, 100)
    .replace(/^[._-]+|[._-]+$/g, "");
  return slug || shortHash(id);
}

export function shortHash(text: string): string {
  return hash("sha256", text).slice(0, 8);
}

/** The answers to a public suite are on the internet. */
export function networkMode({ allowInternet }: ImportOptions): string {
  return allowInternet ? "public" : "no-network";
}

export function requireFolder(source: string): void {
  if (!existsSync(source)) throw new InputError(`${source}: there is no such folder.`);
  if (!statSync(source).isDirectory())
    throw new InputError(`${source}: this format is read from a folder, not a file.`);
}

export const innerPath = z
  .string()
  .transform((path) => posix.normalize(path).replace(/\/$/, ""))
  .refine((path) => !/^(\/|\.\.(\/|$))|\p{Cc}/u.test(path), "must be a path inside its own folder");

export const filledText = z.string().refine((text) => text.trim() !== "", "must not be empty");

/** Data sets keep nested values as JSON text. */
export function jsonOr<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>, unknown> {
  return z.preprocess((value, context) => {
    try {
      return typeof value === "string" ? JSON.parse(value) : value;
    } catch {
      context.issues.push({ code: "custom", input: value, message: "is text that is not JSON" });
      return z.NEVER;
    }
  }, schema);
}
