import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The licence of every package that has code in the bundles which these esbuild metafiles describe. */
export function licencesOf(metafiles) {
  const files = metafiles.flatMap(({ outputs }) => Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs)));
  const folders = files.flatMap((file) => /^(?!lean:).*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  const notices = [...new Set(folders)].map((folder) => {
    const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const texts = readdirSync(folder)
      .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
      .map((file) => readFileSync(join(folder, file), "utf8").trim());
    const stated = `The package holds no licence file. It states ${license}${author ? `, by ${author.name ?? author}` : ""}.`;
    return `${name} ${version}\n\n${texts.join("\n\n") || stated}\n`;
  });
  const heading = "The files in this folder hold code from the packages below, under these licences.\n";
  return [heading, ...new Set(notices.sort())].join(`\n${"=".repeat(80)}\n`);
}
