import { TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { type DatasetName, formatDatasetName } from "../../model/table-name.ts";
import { useApiMutation } from "../api/queries.ts";
import { DialogForm } from "../components/dialog-form.tsx";
import { type Finish, notify, openDialog } from "../components/dialogs.tsx";

export const openCreateDataset = (project: string): Promise<DatasetName | undefined> =>
  openDialog("Create Dataset", (finish) => <DatasetForm initialProject={project} finish={finish} />);

function DatasetForm({
  initialProject,
  finish,
}: {
  initialProject: string;
  finish: Finish<DatasetName>;
}): ReactNode {
  const [project, setProject] = useState(initialProject);
  const [dataset, setDataset] = useState("");
  const create = useApiMutation("POST /api/datasets", ["/api/datasets", "/api/projects"]);
  const submit = async (): Promise<DatasetName> => {
    const name = await create.mutateAsync({ body: { name: `${project.trim()}:${dataset.trim()}` } });
    notify(`Created ${formatDatasetName(name)}.`);
    return name;
  };
  return (
    <DialogForm submitLabel="Create Dataset" submit={submit} finish={finish}>
      <TextInput
        label="Project"
        required
        withAsterisk={false}
        value={project}
        onChange={({ target }) => setProject(target.value)}
      />
      <TextInput
        label="Dataset ID"
        description="Letters, digits and underscores."
        data-autofocus
        required
        withAsterisk={false}
        value={dataset}
        onChange={({ target }) => setDataset(target.value)}
      />
    </DialogForm>
  );
}
