import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Project } from "../../src/app/project/project.ts";
import { squall, squallJson } from "../support/cli.ts";
import { writeFiles } from "../support/project.ts";
import { scratchFolder } from "../support/scratch.ts";
import { hasShared, sharedPath } from "../support/shared.ts";
import { ON_CLOUD, settingsFor, startCloud } from "./loopback.ts";

const TUTORIALS = ["tutorial_bigquerytask", "quickstart_002", "quickstart_003"];
const MONTHS = ["01", "02", "03"].map((month) => `topCandidates_2016${month}`);

/** Runs the tutorials, and one for a month with no rows, with the built program, and gives the tables and files that they leave. */
async function resultsOf(root, flags) {
  for (const name of TUTORIALS) await squallJson(root, ["run", name, ...flags]);
  await squallJson(root, ["run", "quickstart_002", "-p", "var_reporting_year=2030", ...flags]);
  const print = async (...args) => (await squall(root, [...args, ...flags])).stdout;
  const selects = ["trips_by_station", ...MONTHS].map(
    (name) => `SELECT '${name}', TO_JSON_STRING(t) FROM myDataset.${name} AS t`,
  );
  return {
    tables: await print("query", `${selects.join(" UNION ALL ")} ORDER BY 1, 2`, "--format", "csv"),
    files: await print("storage", "cat", "gs://myBucket/topCandidates_*"),
  };
}

describe.skipIf(!hasShared)("on the real data", () => {
  test("the three tutorials give the same tables and files through Google's clients as locally", async () => {
    const seeds = new Project(sharedPath("tutorials")).environment("local").tables;
    const cloud = await startCloud({ datasets: ["myDataset"], buckets: ["my-reports"], seeds });
    const [here, there] = [scratchFolder(), scratchFolder()];
    for (const name of TUTORIALS) {
      const files = {
        [`workflows/${name}.yml`]: readFileSync(sharedPath("tutorials/workflows", `${name}.yml`), "utf8"),
      };
      for (const root of [here, there]) writeFiles(root, files);
    }
    const settings = readFileSync(sharedPath("tutorials/squall.yml"), "utf8");
    writeFiles(here, { "squall.yml": settings.replaceAll(": data/", `: ${sharedPath("tutorials/data")}/`) });
    const names = { myProject: cloud.project, "gs://myBucket": "gs://my-reports" };
    writeFiles(there, { "squall.yml": settingsFor(cloud, { names }, { project: "myProject" }) });

    const [local, remote] = await Promise.all([resultsOf(here, []), resultsOf(there, ON_CLOUD)]);
    expect(remote).toEqual(local);
    expect(remote.tables).toContain("Caltrain");
    expect(remote.files).toContain("SANDERS");

    const [run] = await squallJson(there, ["runs", "ls", "quickstart_003", ...ON_CLOUD]);
    expect(run.bytesBilled).toBeGreaterThanOrEqual(30 * 2 ** 20);
    expect(run.cost).toBeCloseTo((run.bytesBilled / 2 ** 40) * 6.25, 10);
    const labels = [...cloud.jobs.all.values()].map(({ resource }) => resource.configuration.labels);
    expect(labels).toContainEqual({ squall_workflow: "quickstart_003", squall_run: run.id });
  });
});
