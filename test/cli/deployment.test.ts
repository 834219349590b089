import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { buildProgram } from "../../src/cli/program.ts";

const read = (name) => readFileSync(new URL(`../../${name}`, import.meta.url), "utf8");
const { server, worker } = parse(read("compose.yaml")).services;

test.each([
  ["The image", JSON.parse(/^CMD (.*)/m.exec(read("Dockerfile"))[1])],
  ["Compose's server", server.command.map((word) => word.replace(/\$\{\w+:-(.*)\}/, "$1"))],
  ["Compose's worker", worker.command],
])("%s gives only options that its command takes", (_, [name, ...options]) => {
  const command = buildProgram().commands.find((each) => each.name() === name);
  expect(command.parseOptions(options)).toEqual({ operands: [], unknown: [] });
});
