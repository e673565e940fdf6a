import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Every package that has code in the bundles which these esbuild metafiles describe. */
function packagesIn(metafiles) {
  const files = metafiles.flatMap(({ outputs }) => Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs)));
  const folders = files.flatMap((file) => /^(?!lean:).*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  return [...new Set(folders)].map((folder) => ({
    ...JSON.parse(readFileSync(join(folder, "package.json"), "utf8")),
    folder,
  }));
}

/** For a page, which travels without the file of licences. */
export function creditsOf(metafile) {
  const names = packagesIn([metafile]).map(({ name, license }) => `${name} (${license})`);
  return `/* Holds ${[...new Set(names)].sort().join(", ")}. The licences are in harnessgrid's dist/THIRD-PARTY-LICENSES.txt. */\n`;
}

export function licencesOf(metafiles) {
  const notices = packagesIn(metafiles).map(({ name, version, license, author, folder }) => {
    const texts = readdirSync(folder)
      .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
      .map((file) => readFileSync(join(folder, file), "utf8").trim());
    const stated = `The package holds no licence file. It states ${license}${author ? `, by ${author.name ?? author}` : ""}.`;
    return `${name} ${version}\n\n${texts.join("\n\n") || stated}\n`;
  });
  const heading = "The files in this folder hold code from the packages below, under these licences.\n";
  return [heading, ...new Set(notices.sort())].join(`\n${"=".repeat(80)}\n`);
}
