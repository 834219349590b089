import { build } from "esbuild";
import { expect, test } from "vitest";

const MAIN = "src/cli/main.ts";

test("before a command is chosen, the program loads only packages that cost it little", async () => {
  const { metafile } = await build({
    entryPoints: [MAIN],
    bundle: true,
    format: "esm",
    packages: "external",
    platform: "node",
    write: false,
    metafile: true,
  });
  const loaded = new Set([MAIN]);
  for (const file of loaded) {
    for (const { path, kind } of metafile.inputs[file]?.imports ?? [])
      if (kind === "import-statement") loaded.add(path);
  }
  expect([...loaded].filter((path) => !/^(src\/|node:|package\.json)/.test(path))).toEqual([
    "commander",
    "fastest-levenshtein",
  ]);
});
