import { useDidUpdate, useWindowEvent } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { Activity, type ReactNode, useState } from "react";
import type { SessionView } from "../../server/api-types.ts";
import { AccountContext, SESSION_QUERY } from "../api/actor.ts";
import { SESSION_IN_DOUBT } from "../api/client.ts";
import { queryClient } from "../api/queries.ts";
import { Loaded } from "../components/states.tsx";
import { SignInPage } from "./sign-in-page.tsx";

/** The sign-in page stands in for the wanted one at the same address, so nobody needs sending back. */
export function SignInGate({ children }: { children: ReactNode }): ReactNode {
  const query = useQuery(SESSION_QUERY);
  useWindowEvent(SESSION_IN_DOUBT, () => void query.refetch({ cancelRefetch: false }));
  return <Loaded query={query}>{(session) => <Gate session={session}>{children}</Gate>}</Loaded>;
}

function Gate({ session, children }: { session: SessionView; children: ReactNode }): ReactNode {
  const isOpen = !session.team || session.account !== undefined;
  const [admitted, setAdmitted] = useState(isOpen ? session : undefined);
  if (isOpen && session !== admitted) setAdmitted(session);
  return (
    <>
      {!isOpen && <SignInPage provider={session.provider} isResuming={admitted !== undefined} />}
      {admitted && (
        <AccountContext value={admitted.account}>
          <ForgetOnChange session={admitted} />
          {/* Hidden rather than removed, so that all that was typed is still there afterwards. */}
          <Activity mode={isOpen ? "visible" : "hidden"}>{children}</Activity>
        </AccountContext>
      )}
    </>
  );
}

/** What the server said holds for one person in one role. */
function ForgetOnChange({ session: { account } }: { session: SessionView }): ReactNode {
  useDidUpdate(() => {
    void queryClient.resetQueries({ predicate: ({ queryKey }) => queryKey[0] !== SESSION_QUERY.queryKey[0] });
  }, [account?.name]);
  useDidUpdate(() => void queryClient.invalidateQueries(), [account?.role]);
  return null;
}
