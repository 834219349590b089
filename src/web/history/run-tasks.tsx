import { Grid, Paper } from "@mantine/core";
import { IconHourglass, IconPointer } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useSearchParams } from "react-router";
import type { EntryNode, RunDetail } from "../../server/api-types.ts";
import type { Api } from "../api/client.ts";
import { useApi } from "../api/environment.tsx";
import { Empty } from "../components/states.tsx";
import { EntryPanel } from "./entry-panel.tsx";
import { type Spot, Timeline } from "./timeline.tsx";
import { isLive } from "./wording.ts";

const UNFINISHED = ["failed", "running", "cancelled"];

/** The timeline, beside the entry that is chosen in it. A run that has stopped opens on where it stopped. */
export function RunTasks({ run }: { run: RunDetail }): ReactNode {
  const api = useApi();
  const [search, setSearch] = useSearchParams();
  const address = search.get("task");
  const ending = useQuery({
    queryKey: ["ending", run.id, run.status, run.endedAt],
    queryFn: () => findEnding(api, run),
    enabled: !address && !isLive(run),
  });
  const chosen = address ? { runId: search.get("of") ?? run.id, address } : (ending.data ?? undefined);
  const choose = ({ runId, address }: Spot): void =>
    setSearch({ task: address, ...(runId !== run.id && { of: runId }) }, { replace: true });

  if (run.tasks.length === 0) {
    return (
      <Paper withBorder>
        <Empty
          icon={IconHourglass}
          title={isLive(run) ? "No task has started yet" : "No task ran"}
          description="The log says more."
        />
      </Paper>
    );
  }
  return (
    <Grid gap="md" align="flex-start">
      <Grid.Col span={{ base: 12, md: 6 }} pos={{ md: "sticky" }} top={12}>
        <Timeline run={run} chosen={chosen} onChoose={choose} />
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 6 }}>
        <Paper withBorder component="section" aria-label="Task">
          {chosen ? (
            <EntryPanel key={`${chosen.runId}/${chosen.address}`} spot={chosen} pageRunId={run.id} />
          ) : (
            <Empty
              icon={IconPointer}
              title="Pick a task"
              description="See its SQL as sent, its log and its output."
            />
          )}
        </Paper>
      </Grid.Col>
    </Grid>
  );
}

/** Follows the failure down through loops and children. With none, gives the last task. */
async function findEnding(api: Api, { id, tasks, status }: RunDetail): Promise<Spot | null> {
  const stopped = status === "succeeded" ? undefined : tasks.find((task) => UNFINISHED.includes(task.status));
  if (stopped) return descend(api, id, stopped);
  const last = tasks.at(-1);
  return last ? { runId: id, address: last.address } : null;
}

async function descend(api: Api, id: string, { address, args, childRunId }: EntryNode): Promise<Spot> {
  const here = { runId: id, address };
  if (childRunId) {
    // A list leaves out a child that may not be viewed, where asking for it would be refused.
    const query = { parent: id, workflow: `${args?.workflow}`, limit: 1 };
    if ((await api.call("GET /api/runs", { query })).length === 0) return here;
    const child = await api.call("GET /api/runs/{id}", { id: childRunId });
    return (child.status !== "succeeded" && (await findEnding(api, child))) || here;
  }
  const query = { parent: address, status: UNFINISHED.join(), limit: 1 };
  const [inner] = await api.call("GET /api/runs/{id}/entries", { id, query });
  return inner ? descend(api, id, inner) : here;
}
