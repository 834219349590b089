import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server as HttpServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Studio, type StudioOptions } from "../app/studio/studio.ts";
import { ConflictError, UsageError } from "../model/errors.ts";
import { formatCount } from "../model/units.ts";
import { createApp } from "./app.ts";

const HOST = "127.0.0.1";
const DEFAULT_PORT = 4700;
const PORTS_TRIED = 20;
const GRACE_MS = 60_000;

export interface ServerOptions extends StudioOptions {
  /** By default, the first free one from 4700. With 0, any free one. */
  readonly port?: number;
  /** By default, a new one. */
  readonly token?: string;
  /** Where people reach the studio, for the links in alerts. By default, its own address. */
  readonly site?: string;
  /** Without it, history is kept for good. */
  readonly keepHistoryMs?: number;
}

export interface Server {
  readonly origin: string;
  readonly token: string;
  /** Opens the studio. */
  readonly link: string;
  /**
   * Lets the work in flight end, and resolves to whether it did. If not, the process must now be ended. Either
   * way, the next server goes on with the runs.
   */
  close(): Promise<boolean>;
}

export async function startServer(options: ServerOptions): Promise<Server> {
  const { token = randomBytes(24).toString("base64url") } = options;
  if (!/^[\w.~-]{16,}$/.test(token)) {
    throw new UsageError(
      "The token is too short, or cannot stand in a link.",
      "Use 16 or more letters, digits and dashes.",
    );
  }
  const studio = new Studio(options);
  const http = createServer(
    getRequestListener(createApp(studio, { token, site: options.site }).fetch, {
      overrideGlobalObjects: false,
    }),
  );
  try {
    await listen(http, options.port);
  } catch (error) {
    await studio.close();
    throw error;
  }
  const origin = `http://${HOST}:${(http.address() as AddressInfo).port}`;
  await studio.attendant.start({ site: options.site ?? origin, keepHistoryMs: options.keepHistoryMs });
  return { origin, token, link: `${origin}/?token=${token}`, close: () => shutDown(http, studio) };
}

async function listen(http: HttpServer, wanted?: number): Promise<void> {
  const first = wanted ?? DEFAULT_PORT;
  const last = wanted ?? DEFAULT_PORT + PORTS_TRIED;
  for (let port = first; port <= last; port++) {
    try {
      await once(http.listen(port, HOST), "listening");
      return;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    }
  }
  throw new ConflictError(`Port ${first} is in use.`, "Pick another with --port, or stop what is using it.");
}

async function shutDown(http: HttpServer, studio: Studio): Promise<boolean> {
  http.close();
  http.closeAllConnections();
  const { worker, attendant } = studio;
  if (worker.runCount > 0) {
    studio.notice(
      `Stopping ${formatCount(worker.runCount, "run")}, for the next squall serve to go on with.`,
    );
  }
  const [isIdle] = await Promise.all([worker.stop(GRACE_MS), attendant.stop()]);
  if (isIdle) await studio.close();
  return isIdle;
}
