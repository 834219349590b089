import { Badge } from "@mantine/core";
import type { ReactNode } from "react";
import type { AccessView } from "../../server/api-types.ts";

export function LockBadges({ access: { editLock, runAsOwner } }: { access: AccessView }): ReactNode {
  return (
    <>
      {editLock && (
        <Badge color="gray" flex="none" title={`By ${editLock.by}. ${editLock.comment}`}>
          Edit lock
        </Badge>
      )}
      {runAsOwner && (
        <Badge color="gray" flex="none">
          Runs as owner
        </Badge>
      )}
    </>
  );
}
