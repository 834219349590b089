import { Button, Modal, Stack, Text, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useEnvironment } from "../../api/environment.tsx";
import { useApiQuery } from "../../api/queries.ts";
import { ErrorAlert, Loading } from "../../components/states.tsx";
import { parse, textAt } from "../../yaml/tree.ts";
import { draftBody, useEditor } from "../draft/context.ts";
import { offeredParameters, ParameterInput, usualText } from "../run/run-form.tsx";
import classes from "./plan.module.css";
import { PlanReport } from "./plan-report.tsx";

interface Given {
  readonly parameters?: Record<string, string>;
  readonly executionDate?: string;
}

/** Plans the text as it stands, saved or not. */
export default function PlanDialog({ onClose }: { onClose: () => void }): ReactNode {
  const { draft } = useEditor();
  const [body] = useState(() => draftBody(draft.content));
  const [given, setGiven] = useState<Given>({});
  const plan = useApiQuery(
    "POST /api/drafts/plan",
    { body: { ...body, ...given } },
    { gcTime: 0, refetchOnWindowFocus: false },
  );
  const name = textAt(parse(body.text).root, "name") || "this workflow";
  return (
    <Modal opened size={1120} title={`Plan of ${name} in ${useEnvironment().name}`} onClose={onClose}>
      <div className={classes.layout}>
        <Inputs
          body={body}
          isBusy={plan.isFetching}
          onSubmit={(next) =>
            JSON.stringify(next) === JSON.stringify(given) ? plan.refetch() : setGiven(next)
          }
        />
        <section aria-label="Plan" className={classes.report}>
          {plan.error ? (
            <ErrorAlert title="It cannot be planned yet" error={plan.error} />
          ) : plan.data ? (
            <PlanReport plan={plan.data} />
          ) : (
            <Loading />
          )}
        </section>
      </div>
    </Modal>
  );
}

interface InputsProps {
  readonly body: ReturnType<typeof draftBody>;
  readonly isBusy: boolean;
  readonly onSubmit: (given: Given) => void;
}

function Inputs({ body, isBusy, onSubmit }: InputsProps): ReactNode {
  const hints = useApiQuery("POST /api/drafts/parameters", { body }).data ?? [];
  const declared = hints.filter(({ origin }) => origin === "declared");
  const parameters = offeredParameters({ text: body.text, parameters: declared });
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [executionDate, setExecutionDate] = useState("");
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        const changed = parameters.filter(
          (each) => (typed[each.name] ?? usualText(each)) !== usualText(each),
        );
        onSubmit({
          parameters: Object.fromEntries(changed.map(({ name }) => [name, typed[name] ?? ""])),
          executionDate: executionDate.trim() || undefined,
        });
      }}
    >
      <Stack gap="sm">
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
          value={executionDate}
          onChange={({ target }) => setExecutionDate(target.value)}
        />
        <Button type="submit" variant="default" loading={isBusy}>
          Plan again
        </Button>
        <Text size="xs" c="dimmed">
          A plan saves nothing, changes nothing and costs nothing.
        </Text>
      </Stack>
    </form>
  );
}
