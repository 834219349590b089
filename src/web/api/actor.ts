import { queryOptions } from "@tanstack/react-query";
import { createContext, use } from "react";
import { type Actor, SOLE_USER } from "../../model/access.ts";
import type { AccountView } from "../../server/api-types.ts";
import { Api } from "./client.ts";

export const SESSION_QUERY = queryOptions({
  queryKey: ["GET /api/session"],
  queryFn: ({ signal }) => new Api().call("GET /api/session", {}, signal),
});

export const AccountContext = createContext<AccountView | undefined>(undefined);

/** Whoever is signed in. There is none on a server that has no accounts. */
export const useAccount = (): AccountView | undefined => use(AccountContext);

export const useActor = (): Actor => useAccount() ?? SOLE_USER;
