import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { RemoteClient } from "../../src/app/remotes/client.ts";
import { pull } from "../../src/app/remotes/pull.ts";
import { push } from "../../src/app/remotes/push.ts";
import { startServer } from "../../src/server/index.ts";
import { clientOf } from "../server/client.ts";
import { freshDatabase } from "../support/postgres.ts";
import { writeFiles } from "../support/project.ts";
import { scratchFolder } from "../support/scratch.ts";

export const SETTINGS = "project: p\nenvironments:\n  local:\n    datasets: [ds]\n";

/** A workflow that needs neither the warehouse nor Python. */
export const workflow = (name, description = "first") =>
  `name: ${name}\ndescription: ${description}\ntasks:\n  rest:\n    function: flow.wait\n    args: { for: 1ms }\n`;

export const PROJECT = {
  "squall.yml": SETTINGS,
  "workflows/a.yml": workflow("a"),
  "workflows/b.yml": workflow("b"),
};

/** A server in a folder of its own, which is empty unless given files. */
export async function serverWith(options = {}, files = {}) {
  const { root = scratchFolder() } = options;
  writeFiles(root, files);
  const notices = [];
  const server = await startServer({ root, port: 0, onNotice: (text) => notices.push(text), ...options });
  let closed: Promise<boolean> | undefined;
  const close = () => {
    closed ??= server.close();
    return closed;
  };
  onTestFinished(close);
  return { ...server, ...studioOf(clientOf(server)), root, notices, close };
}

export const studioOf = (client) => ({
  ...client,
  text: async (name) => (await client.get(`/api/workflows/${name}`)).text,
  names: async () => (await client.get("/api/workflows")).map(({ name }) => name),
  async edit(name, change) {
    const { text, version } = await client.get(`/api/workflows/${name}`);
    return client.ok("PUT", `/api/workflows/${name}`, { text: change(text), version });
  },
});

export const KINDS = {
  "a folder": () => serverWith(),
  "a database": async () => serverWith(await freshDatabase()),
};

/** A developer's folder, with the server as its remote. */
export function folderFor({ origin, token }, files = PROJECT, root = scratchFolder()) {
  writeFiles(root, files);
  const client = new RemoteClient({ name: "prod", url: origin, token });
  const identity = ["-c", "user.name=developer", "-c", "user.email=developer@example.com"];
  const git = (...args) =>
    execFileSync("git", [...identity, ...args], { cwd: root, stdio: "pipe" }).toString();
  return {
    root,
    git,
    push: (options) => push(root, client, options),
    pull: (options) => pull(root, client, options),
    write: (changed) => writeFiles(root, changed),
    read: (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path), "utf8") : undefined),
    remove: (path) => rmSync(join(root, path)),
    commit() {
      git("init", "-q");
      git("add", "-A");
      git("commit", "-qm", "Change");
    },
    /** As CI gets it: with no memory of any push. */
    clone(...flags) {
      const target = scratchFolder();
      git("clone", "-q", ...flags, `file://${root}`, target);
      return folderFor({ origin, token }, {}, target);
    },
    /** With neither memory nor history. */
    copy(account = { token }) {
      const target = scratchFolder();
      cpSync(root, target, { recursive: true, filter: (path) => !/\/\.(squall|git)$/.test(path) });
      return folderFor({ origin, token: account.token }, {}, target);
    },
  };
}

export const refusedFor = (...paths) => ({ outcome: "refused", conflicts: paths.map((path) => ({ path })) });
export const DONE = { outcome: "done", conflicts: [] };
