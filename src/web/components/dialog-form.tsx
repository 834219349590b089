import { Button, Group, Stack } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Finish } from "./dialogs.tsx";
import { ErrorAlert } from "./states.tsx";

interface DialogFormProps<T> {
  readonly submitLabel: string;
  /** While false, it cannot be sent. */
  readonly ready?: boolean;
  readonly submit: () => Promise<T>;
  readonly finish: Finish<T>;
  readonly children: ReactNode;
}

/** Stays open, with all that was typed, while the server refuses it. */
export function DialogForm<T>({
  submitLabel,
  ready = true,
  submit,
  finish,
  children,
}: DialogFormProps<T>): ReactNode {
  const sending = useMutation({ mutationFn: submit, onSuccess: (result) => finish(result) });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        // React passes the event on to any form that opened this dialog.
        event.stopPropagation();
        if (!sending.isPending) sending.mutate();
      }}
    >
      <Stack gap="sm">
        {children}
        <ErrorAlert error={sending.error} />
        <Group justify="flex-end" gap="xs" mt={4}>
          <Button variant="default" onClick={() => finish()}>
            Cancel
          </Button>
          <Button type="submit" disabled={!ready} loading={sending.isPending}>
            {submitLabel}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
