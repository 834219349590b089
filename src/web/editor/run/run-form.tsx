import {
  Alert,
  Button,
  Group,
  NativeSelect,
  PasswordInput,
  Stack,
  Text,
  Textarea,
  TextInput,
} from "@mantine/core";
import { IconCloudBolt } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { ParameterHint, RunRequest, WorkflowDocument } from "../../../server/api-types.ts";
import { useEnvironment } from "../../api/environment.tsx";
import { ErrorAlert } from "../../components/states.tsx";
import { nodeAt, parse } from "../../yaml/tree.ts";
import { showValue } from "../references.ts";

/** All but records with no default, which the run itself fills. */
export function offeredParameters({
  text,
  parameters,
}: Pick<WorkflowDocument, "text" | "parameters">): ParameterHint[] {
  const hasDefault = (name: string): boolean =>
    nodeAt(parse(text).root, "parameters", name, "value") !== undefined;
  return parameters.filter(({ name, type, required }) => type !== "record" || required || hasDefault(name));
}

export const usualText = ({ value }: ParameterHint): string =>
  value === undefined || value === null ? "" : showValue(value);

interface RunFormProps<Started> {
  readonly verb: string;
  readonly parameters: readonly ParameterHint[];
  readonly begin: (options: Omit<RunRequest, "workflow">) => Promise<Started>;
  readonly onFinish: (started?: Started) => void;
}

export function RunForm<Started>({ verb, parameters, begin, onFinish }: RunFormProps<Started>): ReactNode {
  const { name: environment, bigquery } = useEnvironment();
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [executionDate, setExecutionDate] = useState("");
  const changed = parameters.filter(
    (parameter) => (typed[parameter.name] ?? usualText(parameter)) !== usualText(parameter),
  );
  const starting = useMutation({
    mutationFn: () =>
      begin({
        parameters: Object.fromEntries(changed.map(({ name }) => [name, typed[name] ?? ""])),
        executionDate: executionDate.trim() || undefined,
      }),
    onSuccess: (started) => onFinish(started),
  });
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
        {parameters.map((parameter) => (
          <ParameterInput
            key={parameter.name}
            parameter={parameter}
            value={typed[parameter.name] ?? usualText(parameter)}
            onChange={(text) => setTyped({ ...typed, [parameter.name]: text })}
          />
        ))}
        <TextInput
          label="Execution date"
          placeholder="Now"
          description="Sets var_date and the other clock values, as 2016-02-29 or 2016-02-29T06:00."
          value={executionDate}
          onChange={({ target }) => setExecutionDate(target.value)}
        />
        <ErrorAlert error={starting.error} />
        <Group justify="flex-end" gap="xs" wrap="nowrap" mt="xs">
          <Text size="xs" c="dimmed" flex={1}>
            {(changed.length > 0 || executionDate) &&
              "For this run only. It will keep no values for the next."}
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

interface ParameterInputProps {
  readonly parameter: ParameterHint;
  readonly value: string;
  readonly onChange: (text: string) => void;
}

export function ParameterInput({ parameter, value, onChange }: ParameterInputProps): ReactNode {
  const { name, type, description, required } = parameter;
  const props = {
    label: name,
    description,
    withAsterisk: required,
    value,
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value),
    styles: {
      label: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: 13, overflowWrap: "anywhere" },
    },
  } as const;
  const choices = parameter.choices ?? (type === "boolean" ? ["true", "false"] : undefined);
  if (choices) return <NativeSelect {...props} data={[...new Set([usualText(parameter), ...choices])]} />;
  if (type === "secret") return <PasswordInput {...props} autoComplete="off" placeholder="As stored" />;
  // An input would drop the line breaks.
  if (type === "sql" || type === "record" || usualText(parameter).includes("\n"))
    return <Textarea {...props} autosize maxRows={8} />;
  return <TextInput {...props} placeholder={type === "date" ? "2016-02-29" : undefined} />;
}
