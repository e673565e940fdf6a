import type { Plugin } from "../types.ts";

export const EXTENSIONS: Record<string, Plugin<never>> = {};
