import { ActionIcon, Menu } from "@mantine/core";
import {
  IconArchive,
  IconArchiveOff,
  IconDots,
  IconLink,
  IconRoute,
  IconTrash,
  IconUsers,
} from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { AccessView } from "../../server/api-types.ts";
import { useAccount, useActor } from "../api/actor.ts";
import { useApi } from "../api/environment.tsx";
import { refresh } from "../api/queries.ts";
import { confirm, type Finish, notify, notifyFailure, openDialog } from "../components/dialogs.tsx";
import { dropDraft } from "../editor/draft/kept-drafts.ts";
import { lineageLink } from "../links.ts";
import { permalinkTo } from "./permalink.ts";
import { SharingForm } from "./sharing-form.tsx";

interface WorkflowMenuProps {
  readonly name: string;
  readonly archived: boolean;
  readonly access: AccessView;
  readonly onDeleted?: () => unknown;
}

export function WorkflowMenu({ name, archived, access, onDeleted }: WorkflowMenuProps): ReactNode {
  const api = useApi();
  const account = useAccount();
  const { role } = useActor();
  const mayManage = access.may.includes("manage");

  async function copyPermalink(): Promise<void> {
    await navigator.clipboard.writeText(permalinkTo(name));
    notify("The permalink is on the clipboard.");
  }

  async function share(): Promise<void> {
    const form = (finish: Finish<AccessView>) => <SharingForm name={name} access={access} finish={finish} />;
    if (await openDialog(`Share ${name}`, form)) notify(`Changed who has access to ${name}.`);
  }

  async function toggleArchived(): Promise<void> {
    await api.call("PUT /api/workflows/{name}/archived", { name, body: { archived: !archived } });
    notify(archived ? `${name} can run again.` : `Archived ${name}. It will not run until it is unarchived.`);
    await refresh("/api/workflows");
  }

  async function remove(): Promise<void> {
    const message = "Its file is removed from the project. Its runs stay in History.";
    if (!(await confirm({ title: `Delete ${name}?`, message, confirmLabel: "Delete", danger: true }))) return;
    await api.call("DELETE /api/workflows/{name}", { name });
    await onDeleted?.();
    dropDraft(name);
    await refresh("/api/workflows");
  }

  return (
    <Menu>
      <Menu.Target>
        <ActionIcon size={30} aria-label={`More for ${name}`}>
          <IconDots size={17} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item
          component={Link}
          to={lineageLink({ workflow: name })}
          leftSection={<IconRoute size={15} />}
        >
          Lineage
        </Menu.Item>
        <Menu.Item leftSection={<IconLink size={15} />} onClick={() => copyPermalink().catch(notifyFailure)}>
          Copy permalink
        </Menu.Item>
        {account && (
          <Menu.Item disabled={!mayManage} leftSection={<IconUsers size={15} />} onClick={share}>
            Share
          </Menu.Item>
        )}
        <Menu.Item
          disabled={!mayManage}
          leftSection={archived ? <IconArchiveOff size={15} /> : <IconArchive size={15} />}
          onClick={() => toggleArchived().catch(notifyFailure)}
        >
          {archived ? "Unarchive" : "Archive"}
        </Menu.Item>
        <Menu.Item
          color="red"
          disabled={role !== "admin"}
          leftSection={<IconTrash size={15} />}
          onClick={() => remove().catch(notifyFailure)}
        >
          Delete
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
