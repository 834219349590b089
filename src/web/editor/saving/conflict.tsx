import { Button, Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { openDialog } from "../../components/dialogs.tsx";
import type { Draft, Saved } from "../draft/draft.ts";
import { DiffView } from "./diff-view.tsx";
import { merge } from "./merge.ts";

/** Asks what to do about a file that changed under a draft. True if the draft then holds work to save. */
export async function settleConflict(draft: Draft, theirs: Saved): Promise<boolean> {
  const mine = draft.text;
  const both = merge(draft.content.saved?.text ?? "", mine, theirs.text);
  const text = await openDialog<string>(
    `${theirs.file} has changed since you opened it`,
    (finish) => <Conflict mine={mine} theirs={theirs.text} both={both} onChoose={finish} />,
    { size: 900, closeOnClickOutside: true },
  );
  if (text !== undefined) draft.rebase(theirs, text);
  return text !== undefined && text !== theirs.text;
}

interface ConflictProps {
  readonly mine: string;
  readonly theirs: string;
  readonly both?: string;
  readonly onChoose: (text?: string) => void;
}

function Conflict({ mine, theirs, both, onChoose }: ConflictProps): ReactNode {
  return (
    <Stack>
      <Text size="sm">
        Lines marked − are in the file and not in your version; lines marked + are yours alone.{" "}
        {both === undefined
          ? "You both changed the same lines."
          : "You changed different lines, so both can be kept."}
      </Text>
      <DiffView label="From the file to your version" before={theirs} after={mine} />
      <Text size="xs" c="dimmed">
        Nothing is lost either way: Revisions keeps the file's version, and Undo brings back yours.
      </Text>
      <Group justify="flex-end" gap="xs">
        <Button data-autofocus variant="subtle" color="gray" onClick={() => onChoose()}>
          Cancel
        </Button>
        <Button variant="default" onClick={() => onChoose(theirs)}>
          Use the file's
        </Button>
        <Button variant="default" onClick={() => onChoose(mine)}>
          Keep mine
        </Button>
        {both !== undefined && <Button onClick={() => onChoose(both)}>Keep both</Button>}
      </Group>
    </Stack>
  );
}
