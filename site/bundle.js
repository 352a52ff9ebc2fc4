// A page opened from disk cannot import modules, and users have no Node, so the bundles are
// committed. `--check` fails when they are not what the source would give.

import { readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { build } from "esbuild";

const folder = import.meta.dirname;
const { outputFiles, metafile } = await build({
  absWorkingDir: folder,
  entryPoints: [
    { in: "js/main.js", out: "explorer" },
    { in: "css/explorer.css", out: "explorer" },
    { in: "js/curate/main.js", out: "curate" },
    { in: "css/curate.css", out: "curate" },
    { in: "js/check/main.js", out: "check" },
    { in: "css/check.css", out: "check" },
  ],
  outdir: "generated",
  banner: {
    js: "/*! Made by `npm run bundle`. Includes D3, © Mike Bostock; see the licences file. */",
  },
  loader: { ".woff2": "dataurl" },
  target: ["chrome111", "firefox115", "safari16.4"],
  bundle: true,
  minify: true,
  lineLimit: 400,
  metafile: true,
  write: false,
});

const used = Object.values(metafile.outputs).flatMap(({ inputs }) =>
  Object.entries(inputs).flatMap(([path, { bytesInOutput }]) =>
    bytesInOutput ? (path.match(/node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? []) : [],
  ),
);
const licences = await Promise.all(
  [...new Set(["d3", ...used])].sort().map(async (name) => {
    const text = await readFile(join(folder, "../node_modules", name, "LICENSE"), "utf8");
    return `${name}\n\n${text.trim()}\n`;
  }),
);

for (const { path, text } of [
  ...outputFiles,
  { path: join(folder, "generated/licences.txt"), text: licences.join("\n----------\n\n") },
]) {
  if (!process.argv.includes("--check")) {
    await writeFile(path, text);
  } else if (text !== (await readFile(path, "utf8").catch(() => ""))) {
    console.error(`site/generated/${basename(path)} is out of date. Run: npm run bundle`);
    process.exitCode = 1;
  }
}
