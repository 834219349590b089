import { Button } from "@mantine/core";
import { IconDownload, IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useHasRole } from "../api/actor.ts";
import { useApi } from "../api/environment.tsx";

export function DeleteButton({ onClick }: { onClick: () => void }): ReactNode {
  if (!useHasRole("editor")) return null;
  return (
    <Button variant="default" leftSection={<IconTrash size={16} />} onClick={onClick}>
      Delete
    </Button>
  );
}

export function CsvButton({ table, size }: { table: string; size?: "xs" }): ReactNode {
  const href = useApi().url(`/api/tables/${encodeURIComponent(table)}/csv`);
  return (
    <Button
      component="a"
      href={href}
      download
      variant="default"
      size={size}
      leftSection={<IconDownload size={16} />}
    >
      Download CSV
    </Button>
  );
}
