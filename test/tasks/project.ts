import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { resumeRun } from "../../src/app/runs/runs.ts";
import { addConnection } from "../../src/app/settings/connections.ts";
import { parseStorageUri } from "../../src/model/storage-uri.ts";
import { filesOf } from "../engine/workflows.ts";
import { openProject } from "../support/project.ts";

export const task = (name, args, settings = {}) => ({ function: name, args, ...settings });

export const script = (code, args = {}, settings = {}) => task("script.run", { code, ...args }, settings);

export const SENDS_MAIL = {
  "squall.yml": "project: p\nenvironments:\n  local: { datasets: [ds], buckets: [bucket], mail: smtp }\n",
};

/** Sleeping moves it on at once. */
export function instantClock() {
  const clock = {
    time: Date.now(),
    now: () => clock.time,
    async sleep(ms, signal) {
      signal?.throwIfAborted();
      clock.time += ms;
      await clock.onSleep?.();
    },
  };
  return clock;
}

export function withShorthands(project) {
  const { workspace } = project;
  const store = async () => (await workspace.data()).objectStore;
  async function watched(begin) {
    const seen = { log: [], entries: {} };
    const observe = ({ line, entry }) => {
      if (line) seen.log.push(line.message);
      if (entry) seen.entries[entry.address] = entry;
    };
    const run = await begin({ observe });
    const set = Object.assign({}, ...Object.values(seen.entries).map(({ assigned }) => assigned));
    return { ...run, ...seen, set };
  }
  return {
    ...project,
    /** The run as it ended, with its `log`, its `entries` and the parameters that it `set`. */
    go: (parameters = {}, workflow = "w", call = {}) =>
      watched((watch) => project.run(workflow, { parameters, ...call }, watch)),
    resume: (id, how) => watched(async (watch) => (await resumeRun(workspace, id, how, watch)).ended),
    connect: (id, connection) => addConnection(workspace, id, connection),
    put: async (uri, contents) =>
      (await store()).write(parseStorageUri(uri), Readable.from([Buffer.from(contents)])),
    cat: async (uri) => text(await (await store()).read(parseStorageUri(uri))),
    async ls(uri = "gs://bucket") {
      const paths = [];
      for await (const object of (await store()).list(parseStorageUri(uri))) paths.push(object.uri.path);
      return paths;
    },
  };
}

/** A project whose workflow `w` has these tasks. A parameter that is given as a word is of that type. */
export function withTasks(tasks, declared = {}, { files, clock, ...workflow } = {}) {
  const entries = Object.entries(declared).map(([name, type]) => [
    name,
    typeof type === "string" ? { type } : type,
  ]);
  const w = { parameters: Object.fromEntries(entries), tasks, ...workflow };
  return withShorthands(openProject({ ...filesOf({ w }), ...files }, { clock }));
}

export function succeeded(run) {
  expect(run.error).toBeNull();
  return run;
}

/** Every byte that Squall has stored for the project. */
export function storedState(root) {
  const folder = join(root, ".squall");
  return readdirSync(folder, { recursive: true })
    .map((path) => join(folder, path))
    .filter((path) => statSync(path).isFile())
    .map((path) => readFileSync(path, "latin1"))
    .join("\n");
}
