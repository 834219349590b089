import { IconShieldLock } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Outlet, useMatch } from "react-router";
import { useSession } from "../api/environment.tsx";
import { Empty } from "../components/states.tsx";

/** Every page but one's own account is about an environment. A broken squall.yml has its own notice. */
export function EnvironmentGate(): ReactNode {
  const { environments, problems } = useSession().project;
  if (useMatch("/account") || environments.length > 0 || problems.length > 0) return <Outlet />;
  return (
    <Empty
      icon={IconShieldLock}
      title="No environment is open to you"
      description="An admin can open one, under Admin > Resources."
    />
  );
}
