/** What each folder of src/ may import, beside itself. docs/architecture.md gives the reasons. */
const LAYERS = {
  model: [],
  googlesql: ["model/(data-type|value|errors|table-name)"],
  expression: ["model/", "googlesql/tokens", "schedule/ticks"],
  ports: ["model/"],
  tasks: ["model/", "expression/", "ports/"],
  compile: ["model/", "expression/", "ports/", "schedule/", "tasks/"],
  engine: ["model/", "expression/", "ports/", "schedule/", "tasks/", "compile/"],
  schedule: ["model/", "ports/"],
  adapters: ["model/", "ports/", "googlesql/"],
  app: ["(?!cli/|server/|web/)"],
  cli: ["app/", "model/", "server/index"],
  server: ["app/", "model/", "ports/warehouse.ts", "tasks/safe-csv.ts"],
};

module.exports = {
  forbidden: [
    ...Object.entries(LAYERS).map(([layer, allowed]) => ({
      name: `${layer}-imports`,
      severity: "error",
      from: { path: `^src/${layer}/` },
      to: { path: "^src/", pathNot: [`${layer}/`, ...allowed].map((path) => `^src/${path}`) },
    })),
  ],
  // The parser cannot read TSX, so src/web/biome.json holds the studio's arrows.
  options: { parser: "swc", doNotFollow: { path: "node_modules" }, exclude: { path: "^src/web/" } },
};
