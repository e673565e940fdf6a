export const commands = {
  show: "./commands/show.mjs",
};
