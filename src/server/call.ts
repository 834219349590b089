import type { Context } from "hono";
import type { Pass } from "../app/access/pass.ts";
import type { Studio } from "../app/studio/studio.ts";
import type { Workspace } from "../app/workspace.ts";
import type { Actor } from "../model/access.ts";
import type { Routes, Segments } from "./api-types.ts";

declare module "hono" {
  interface ContextVariableMap {
    actor: Actor;
  }
}

export type BodyOf<Route extends string> = Route extends keyof Routes
  ? Routes[Route] extends { body: infer Body }
    ? Body
    : undefined
  : undefined;

/** One request, as its route sees it. */
export interface Call<Route extends string = string, Query = unknown, Body = BodyOf<Route>> {
  readonly studio: Studio;
  readonly actor: Actor;
  readonly pass: Pass;
  /**
   * Of the request's environment, which the caller must be allowed to use. Opened on first use, so that other
   * routes work while squall.yml is broken.
   */
  readonly workspace: () => Workspace;
  readonly params: Segments<Route>;
  readonly query: Query;
  readonly body: Body;
  /** Aborts when the client goes away. */
  readonly signal: AbortSignal;
  readonly context: Context;
}
