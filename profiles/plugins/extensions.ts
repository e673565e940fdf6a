export const EXTENSION_PLUGINS = {};
