import { request } from "node:http";
import Ajv from "ajv/dist/2020.js";
import { expect, onTestFinished } from "vitest";
import { startServer } from "../../src/server/index.ts";
import { makeProject, writeFiles } from "../support/project.ts";

const LIVE = ["queued", "running", "waiting"];

let contract: Awaited<ReturnType<typeof loadContract>>;

/** Checks a reply against what the server's own description promises for its route and status. */
async function loadContract(send) {
  const description = await (await send("/api/openapi.json")).json();
  const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(description, "api");
  return (method, path, status, body) => {
    const fits = (template) => new RegExp(`^${template.replace(/\{\w+\}/g, "[^/]+")}(\\?|$)`).test(path);
    const template = Object.keys(description.paths).find(fits);
    if (!description.paths[template]?.[method.toLowerCase()]) return expect(status).toBe(404);
    const keys = [
      "paths",
      template,
      method.toLowerCase(),
      "responses",
      status < 400 ? `${status}` : "default",
    ];
    const pointer = [...keys, "content", "application/json", "schema"].map((key) =>
      key.replaceAll("/", "~1"),
    );
    const validate = ajv.getSchema(`api#/${pointer.join("/")}`);
    return expect(validate(body) || validate.errors).toBe(true);
  };
}

export function clientOf({ origin, token, cookie }) {
  const credentials = { ...(token && { authorization: `Bearer ${token}` }), ...(cookie && { cookie }) };
  const send = (path, { headers, ...init } = {}) =>
    fetch(origin + path, { ...init, headers: { ...credentials, ...headers } });

  async function call(method, path, body) {
    const response = await send(path, {
      method,
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const reply = { status: response.status, body: await response.json() };
    contract ??= await loadContract(send);
    contract(method, path, reply.status, reply.body);
    return reply;
  }

  /** The body of a call that must succeed. */
  async function ok(method, path, body) {
    const reply = await call(method, path, body);
    if (reply.status >= 300)
      throw new Error(`${method} ${path}: ${reply.status} ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  const get = (path) => ok("GET", path);

  async function ended({ id, environment }) {
    const path = `/api/runs/${id}?env=${environment}`;
    await expect.poll(async () => LIVE.includes((await get(path)).status), { timeout: 20_000 }).toBe(false);
    return get(path);
  }

  /** `next(test)` gives the first event, from the start of the stream, that passes the test. */
  async function events() {
    const controller = new AbortController();
    onTestFinished(() => controller.abort());
    const { body } = await send("/api/events", { signal: controller.signal });
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    let text = "";
    const next = async (test) => {
      for (;;) {
        const found = [...text.matchAll(/^data: (.*)\n\n/gm)].map(([, data]) => JSON.parse(data)).find(test);
        if (found) return found;
        text += (await reader.read()).value;
      }
    };
    await next(({ type }) => type === "ready");
    return { next };
  }

  /** With exactly these headers, some of which fetch does not let a caller set. */
  const bare = (path, headers = {}, method = "GET") =>
    new Promise((resolve, reject) =>
      request(origin + path, { method, headers }, (response) => resolve(response.resume()))
        .on("error", reject)
        .end(),
    );

  return {
    send,
    call,
    ok,
    get,
    ended,
    events,
    bare,
    run: async (workflow, more = {}) => ended(await ok("POST", "/api/runs", { workflow, ...more })),
    sql: (sql) => ok("POST", "/api/queries", { sql }),
  };
}

/** A server in this process, on a new project. */
export async function serve(files = {}, options = {}) {
  const root = makeProject(files);
  const server = await startServer({ root, port: 0, ...options });
  onTestFinished(() => server.close());
  return { ...server, ...clientOf(server), root, write: (changed) => writeFiles(root, changed) };
}

export const queryWorkflow = (name, sql = "SELECT 1 AS n") =>
  `name: ${name}\ntasks:\n  ask:\n    function: bigquery.query\n    args:\n      sql: ${sql}\n`;

/** Appends one row, and then waits for as long as the table ds.gate is empty. */
export const GATED = `
  name: gated
  parameters:
    var_open: { type: boolean }
  tasks:
    write_once:
      function: bigquery.query
      args: { sql: SELECT 1 AS n, to_table: ds.written, write: append }
    make_gate:
      function: bigquery.query
      args: { sql: CREATE TABLE IF NOT EXISTS ds.gate (n INT64) }
    look:
      function: bigquery.query
      retry: { attempts: 1000, delay: 100ms }
      args:
        sql: SELECT IF(COUNT(*) > 0, TRUE, ERROR('shut')) FROM ds.gate
        to_parameter: var_open
`;
