import { z } from "@hono/zod-openapi";
import { ROLES } from "../../model/access.ts";
import { LONGEST_PASSWORD } from "../../model/password.ts";
import { time } from "./common.ts";

const role = z.enum(ROLES);
const kind = z.enum(["person", "service"]);

/** Bounds the work of a hash. A character may take two units of a string's length. */
export const password = z
  .string()
  .max(2 * LONGEST_PASSWORD)
  .meta({ format: "password" });

export const account = z
  .object({
    name: z.string(),
    kind,
    role,
    email: z.string().optional(),
    disabled: z.boolean(),
    hasPassword: z.boolean(),
    isLinked: z.boolean().describe("It has signed in through the OpenID provider."),
  })
  .meta({ id: "Account" });

export const accountRequest = z.strictObject({
  name: z.string(),
  role,
  kind: kind.optional(),
  email: z.string().optional(),
  password: password.optional(),
});

export const accountPatch = z.strictObject({
  role: role.optional(),
  disabled: z.boolean().optional(),
  email: z.string().nullable().optional().describe("Also unlinks the account from the OpenID provider."),
});

export const session = z
  .object({
    team: z.boolean().describe("False on a server that has no accounts."),
    account: account.optional(),
    provider: z.string().optional().describe("The name of the OpenID provider."),
  })
  .meta({ id: "Session" });

export const token = z
  .object({
    id: z.string(),
    name: z.string(),
    createdAt: time,
    expiresAt: time.nullable(),
    usedAt: time.nullable(),
  })
  .meta({ id: "Token" });

export const newToken = token.extend({ secret: z.string().describe("Shown this once.") });

export const tokenRequest = z.strictObject({
  name: z.string(),
  expiresIn: z.string().optional().describe("A duration, such as 90d."),
});
