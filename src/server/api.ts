import { OpenAPIHono, type RouteConfig, z } from "@hono/zod-openapi";
import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Studio } from "../app/studio/studio.ts";
import type { Workspace } from "../app/workspace.ts";
import type { Actor } from "../model/access.ts";
import { UsageError } from "../model/errors.ts";
import type { Routes } from "./api-types.ts";
import { readJson } from "./bodies.ts";
import { apiError } from "./schemas/common.ts";

declare module "hono" {
  interface ContextVariableMap {
    actor: Actor;
  }
}

type Segments<Route extends string> = Route extends `${string}{${infer Name}}${infer Rest}`
  ? Record<Name, string> & Segments<Rest>
  : unknown;

type Part<Route extends keyof Routes, Key extends string> =
  Routes[Route] extends Record<Key, infer Type> ? Type : undefined;

export interface Call<Route extends string, Query, Body> {
  readonly studio: Studio;
  readonly actor: Actor;
  /** Of the request's environment. Opened on first use, so that other routes work while squall.yml is broken. */
  readonly workspace: () => Workspace;
  readonly params: Segments<Route>;
  readonly query: Query;
  readonly body: Body;
  /** Aborts when the client goes away. */
  readonly signal: AbortSignal;
  readonly context: Context;
}

interface Spec<Query> {
  readonly summary: string;
  readonly query?: z.ZodObject & z.ZodType<Query>;
  /** 200 unless given. */
  readonly status?: ContentfulStatusCode;
}

/** The compiler holds `body` and `reply` to what `Routes` promises. */
interface JsonSpec<Route extends keyof Routes, Query> extends Spec<Query> {
  readonly body?: z.ZodType<Part<Route, "body">>;
  readonly reply: z.ZodType<Routes[Route]["reply"]>;
  /** Of the body, where the usual limit is too low. */
  readonly mostBytes?: number;
}

interface RawSpec<Query> extends Spec<Query> {
  /** Its body is a file's bytes. */
  readonly upload?: true;
  readonly mediaType: string;
  readonly reply?: z.ZodType;
}

const BYTES = z.string().meta({ format: "binary" });
const ENVIRONMENT = { env: z.string().optional().describe("An environment of squall.yml.") };

/** Each route is declared once, and that both checks its requests and writes its description. */
export class Api {
  readonly app = new OpenAPIHono();

  constructor(private readonly studio: Studio) {}

  json<Route extends keyof Routes, Query = unknown>(
    route: Route,
    spec: JsonSpec<Route, Query>,
    handle: (
      call: Call<Route, Query, Part<Route, "body">>,
    ) => Routes[Route]["reply"] | Promise<Routes[Route]["reply"]>,
  ): void {
    const body = spec.body && { "application/json": { schema: spec.body } };
    this.add(route, spec, body, { "application/json": { schema: spec.reply } }, async (call) => {
      const body = spec.body && parse(spec.body, await readJson(call.context, spec.mostBytes), "body");
      const reply: unknown = await handle({ ...call, body: body as Part<Route, "body"> });
      return call.context.json(reply, spec.status);
    });
  }

  /** For files and event streams. */
  raw<Route extends string, Query = unknown>(
    route: Route,
    spec: RawSpec<Query>,
    handle: (call: Call<Route, Query, undefined>) => Response | Promise<Response>,
  ): void {
    const body = spec.upload && { "application/octet-stream": { schema: BYTES } };
    this.add(route, spec, body, { [spec.mediaType]: { schema: spec.reply ?? BYTES } }, handle);
  }

  private add<Route extends string, Query>(
    route: Route,
    { summary, query: given, status = 200 }: Spec<Query>,
    takes: Content | undefined,
    gives: Content,
    handle: (call: Call<Route, Query, undefined>) => Response | Promise<Response>,
  ): void {
    const [method = "", path = ""] = route.split(" ");
    const query = z.object({ ...given?.shape, ...ENVIRONMENT });
    const segments = (path.match(/(?<=\{)\w+/g) ?? []).map((name) => [name, z.string()]);
    this.app.openAPIRegistry.registerPath({
      method: method.toLowerCase() as RouteConfig["method"],
      path,
      summary,
      tags: path.split("/").slice(2, 3),
      request: {
        query,
        params: z.object(Object.fromEntries(segments)),
        body: takes && { content: takes, required: true },
      },
      responses: {
        [status]: { description: summary, content: gives },
        default: {
          description: "Why it was refused.",
          content: { "application/json": { schema: apiError } },
        },
      },
    });
    this.app.on(method, path.replace(/\{(\w+)\}/g, ":$1"), (context) => {
      // A misspelt `env` or filter must not be passed over in silence.
      const { token: _, ...asked } = context.req.query();
      const { env, ...rest } = parse(query.strict(), asked, "query");
      return handle({
        studio: this.studio,
        actor: context.get("actor"),
        workspace: () => this.studio.workspace(env),
        params: context.req.param() as Segments<Route>,
        query: rest as Query,
        body: undefined,
        signal: context.req.raw.signal,
        context,
      });
    });
  }
}

type Content = Record<string, { schema: z.ZodType }>;

function parse<T>(schema: z.ZodType<T>, given: unknown, part: "body" | "query"): T {
  const { success, data, error } = schema.safeParse(given);
  if (success) return data;
  const faults = error.issues
    .slice(0, 5)
    .map(({ path, message }) => `${[part, ...path].join(".")}: ${message}.`);
  throw new UsageError(faults.join(" "), "See /api/openapi.json for what this route takes.");
}
