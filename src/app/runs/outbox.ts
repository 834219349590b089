import type { KeptMail } from "../../adapters/mail/outbox.ts";
import { NotFoundError, UsageError } from "../../model/errors.ts";
import { quote } from "../../model/suggest.ts";
import { openOutbox } from "../outside.ts";
import type { Workspace } from "../workspace.ts";

export type { KeptMail };

/** Newest first. */
export const listMail = async (workspace: Workspace): Promise<KeptMail[]> =>
  (await openOutbox(workspace)).list();

/** The start of an ID is enough. With none, the newest. */
export async function findMail(workspace: Workspace, id = ""): Promise<KeptMail> {
  const [mail, another] = (await listMail(workspace)).filter((kept) => kept.id.startsWith(id));
  if (id && another)
    throw new UsageError(`More than one mail's ID starts with ${quote(id)}.`, "Give more of it.");
  if (mail) return mail;
  throw new NotFoundError(
    id ? `The outbox has no mail ${quote(id)}.` : "The outbox is empty.",
    "List it with: squall outbox ls",
  );
}

export const clearMail = async (workspace: Workspace): Promise<void> => (await openOutbox(workspace)).clear();
