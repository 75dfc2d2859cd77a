// Builds the core bundle, one file per module in src/chunks, and the licences of all that they hold.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const outdir = process.argv[2] ?? "../src/cellside/static";
const chunks = readdirSync("src/chunks").map((file) => [file.replace(/\.ts$/, ""), `src/chunks/${file}`]);

const { metafile } = await build({
  entryPoints: { widget: "src/index.tsx", style: "src/styles/index.css", ...Object.fromEntries(chunks) },
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["es2022", "chrome111", "firefox115", "safari16.4"],
  legalComments: "none",
  metafile: true,
});

const bundled = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
const folders = new Set(
  bundled.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
);
const licences = [...folders].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, "utf8").trim() : ""}\n`;
});
writeFileSync(`${outdir}/LICENSES.txt`, licences.join(`\n${"-".repeat(80)}\n\n`));
