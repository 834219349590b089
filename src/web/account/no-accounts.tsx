import { Code } from "@mantine/core";
import { IconUsers } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Empty } from "../components/states.tsx";

export function NoAccounts(): ReactNode {
  return (
    <Empty
      icon={IconUsers}
      title="This server has no accounts"
      description={
        <>
          To share it with a team, run <Code>squall user add NAME --role admin</Code>.
        </>
      }
    />
  );
}
