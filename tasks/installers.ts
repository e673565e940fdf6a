/** Each program, with the subcommands that make it fetch packages. */
const INSTALLERS: Record<string, string> = {
  "apt|apt-get|aptitude": "install|update|upgrade|build-dep",
  apk: "add|update",
  "dnf|microdnf|yum|zypper": "install|update",
  pacman: "-S\\w*",
  "pip[\\d.]*|pipx|pipenv|poetry|gem|cargo": "install",
  uv: "add|pip|python|run|sync|tool|venv",
  "conda|mamba|micromamba": "install|create",
  npm: "(?:i|install)(?= .*(?:-g|--global)\\b)",
  uvx: "\\S+",
};

const OPTIONS = "(?: -\\S+(?: [^-\\s]\\S*)?){0,8}";
const INSTALL = new RegExp(
  Object.entries(INSTALLERS)
    .map(([program, subcommand]) => `(?<![\\w.-])(?:${program})${OPTIONS} (?:${subcommand})(?![\\w-])`)
    .join("|"),
);

const DOWNLOAD =
  /(?<![\w.-])(?:(?:curl|wget|git clone) [^\n]*?:\/\/(?!localhost|127\.)|npx |(?:npm|pnpm|yarn) (?:i|ci|install|add)\b)/;

/** Whether a shell script installs packages. It reads the text only, and follows no call into another file. */
export function installsPackages(script: string): boolean {
  return INSTALL.test(commandsOf(script));
}

export function fetchesTools(script: string): boolean {
  const commands = commandsOf(script);
  return INSTALL.test(commands) || DOWNLOAD.test(commands);
}

function commandsOf(script: string): string {
  return script
    .replace(/(^|\s)#.*/g, "$1")
    .replace(/\\\r?\n/g, " ")
    .replace(/[ \t]{2,}|\t/g, " ");
}
