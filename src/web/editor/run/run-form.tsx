import { Alert, Button, Group, Stack, Text } from "@mantine/core";
import { IconCloudBolt } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { ParameterHint } from "../../../server/api-types.ts";
import { useEnvironment } from "../../api/environment.tsx";
import { ErrorAlert } from "../../components/states.tsx";
import { type Given, useRunInputs } from "./run-inputs.tsx";

interface RunFormProps<Started> {
  readonly verb: string;
  readonly parameters: readonly ParameterHint[];
  readonly begin: (given: Given) => Promise<Started>;
  readonly onFinish: (started?: Started) => void;
}

export function RunForm<Started>({ verb, parameters, begin, onFinish }: RunFormProps<Started>): ReactNode {
  const { name: environment, bigquery } = useEnvironment();
  const { fields, given } = useRunInputs(
    parameters,
    "Sets var_date and the other clock values, as 2016-02-29 or 2016-02-29T06:00.",
  );
  const isUnusual = Object.keys(given.parameters ?? {}).length > 0 || given.executionDate;
  const starting = useMutation({ mutationFn: () => begin(given), onSuccess: (started) => onFinish(started) });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        starting.mutate();
      }}
    >
      <Stack gap="sm">
        {bigquery && (
          <Alert color="orange" p="sm" icon={<IconCloudBolt size={18} />}>
            This runs on real BigQuery, and is billed to {bigquery.project}.
          </Alert>
        )}
        {fields}
        <ErrorAlert error={starting.error} />
        <Group justify="flex-end" gap="xs" wrap="nowrap" mt="xs">
          <Text size="xs" c="dimmed" flex={1}>
            {isUnusual && "For this run only. It will keep no values for the next."}
          </Text>
          <Button variant="default" onClick={() => onFinish()}>
            Cancel
          </Button>
          <Button
            type="submit"
            color={bigquery && "orange"}
            data-autofocus={!bigquery || undefined}
            loading={starting.isPending}
          >
            {bigquery ? `${verb} on ${environment}` : verb}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
