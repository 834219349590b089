import type { Breakpoint, DebugCommand, DebugSession } from "../../model/debugging.ts";
import type { Run } from "../../model/run.ts";

export interface DebuggingRoutes {
  /** The run pauses before its first task. */
  "POST /api/workflows/{name}/debug": {
    body: {
      parameters?: Record<string, string>;
      executionDate?: string;
      breakpoints?: readonly Breakpoint[];
    };
    reply: Run;
  };
  /** 404 once the run has ended. */
  "GET /api/runs/{id}/debugger": { reply: DebugSession };
  /** 409 unless `pauses` is the session's, and the command fits. */
  "POST /api/runs/{id}/debugger/commands": {
    body: { command: DebugCommand; pauses: number };
    reply: DebugSession;
  };
  "PUT /api/runs/{id}/debugger/breakpoints": { body: Breakpoint & { enabled: boolean }; reply: DebugSession };

  /** The visit, in the newest whole run that reached the task, whose values it would run alone with. */
  "GET /api/workflows/{name}/last-visit": {
    query: { task: string };
    reply: { runId: string; number: number; createdAt: string; address: string };
  };
  /** A new run of one task, with the values that this run had just before it. */
  "POST /api/runs/{id}/alone": { body: { task: string; parameters?: Record<string, string> }; reply: Run };
}
