import type { Plugin } from "harnessgrid";

const plugin: Plugin<{ word: string }> = ({ task }, { word }) => ({ prompt: `Say ${word} to ${task.name}.` });
export default plugin;
