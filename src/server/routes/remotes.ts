import { z } from "@hono/zod-openapi";
import { encodedFiles, listingSchema, MOST_MESSAGE_BYTES } from "../../app/remotes/schemas.ts";
import { listFiles, receivePush, sendFiles } from "../../app/remotes/serve-files.ts";
import { MOST_FILES } from "../../model/project-paths.ts";
import type { Api } from "../api.ts";

const version = z.string().describe("Of the listing that this was planned against.");
const paths = z.array(z.string()).max(MOST_FILES);

export function addRemoteRoutes(api: Api): void {
  api.json(
    "GET /api/files",
    { summary: "List the project's files, each with how it came to be as it is", reply: listingSchema },
    ({ studio, actor }) => listFiles(studio, actor),
  );
  api.json(
    "POST /api/pull",
    {
      summary: "Read some of the project's files, with secrets masked",
      body: z.strictObject({ version, paths }),
      reply: z.object({ files: encodedFiles }),
    },
    async ({ studio, body }) => ({ files: await sendFiles(studio, body) }),
  );
  api.json(
    "POST /api/push",
    {
      summary: "Change many files at once, if the project then passes its check",
      body: z.strictObject({ version, files: encodedFiles, deleted: paths, dryRun: z.boolean().optional() }),
      mostBytes: MOST_MESSAGE_BYTES,
      reply: listingSchema,
    },
    ({ studio, actor, body }) => receivePush(studio, actor, body),
  );
}
