import * as z from "zod";
import { MOST_FILES, MOST_PROJECT_BYTES } from "../../model/project-paths.ts";
import type { RemoteListing } from "./views.ts";

/** A whole project in Base64, with its paths. */
export const MOST_MESSAGE_BYTES = 1.5 * MOST_PROJECT_BYTES;

const hash = z.string().nullable().describe("SHA-256, or null for no file.");

export const listingSchema = z.object({
  version: z.string(),
  revision: z.int().optional(),
  files: z.array(
    z.object({
      path: z.string(),
      hash,
      maskedHash: z.string().optional(),
      source: z.enum(["studio", "push", "disk", "start"]),
      by: z.string().optional(),
      at: z.string().optional(),
      pushedByCaller: z.boolean(),
      earlier: z.array(hash),
    }),
  ),
}) satisfies z.ZodType<RemoteListing>;

export const encodedFiles = z.array(z.strictObject({ path: z.string(), base64: z.string() })).max(MOST_FILES);
