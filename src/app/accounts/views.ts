import type { Account, Role } from "../../model/access.ts";

export interface AccountView extends Account {
  readonly hasPassword: boolean;
  /** It has signed in through the OpenID provider, which knows it from then on whatever its email. */
  readonly isLinked: boolean;
}

export interface AccountRequest {
  readonly name: string;
  readonly role: Role;
  /** `person` unless given. */
  readonly kind?: Account["kind"];
  readonly email?: string;
  readonly password?: string;
}

export interface AccountPatch {
  readonly role?: Role;
  readonly disabled?: boolean;
  /** Also unlinks the account from the provider, until someone signs in there with this email. */
  readonly email?: string | null;
}

export interface SessionView {
  /** False on a server that has no accounts, where nobody signs in. */
  readonly team: boolean;
  /** Absent for someone who is signed out. */
  readonly account?: AccountView;
  /** The name on the button of the OpenID provider, if there is one. */
  readonly provider?: string;
}

/** Why a sign-in through the provider let nobody in. */
export type ProviderRefusal = "failed" | "stale" | "unverified" | "unknown" | "disabled";

export interface TokenRequest {
  readonly name: string;
  /** A duration, such as `90d`. Without it, the token lasts until it is revoked. */
  readonly expiresIn?: string;
}

export interface TokenView {
  readonly id: string;
  readonly name: string;
  readonly createdAt: string;
  readonly expiresAt: string | null;
  /** To the minute. */
  readonly usedAt: string | null;
}

export interface NewToken extends TokenView {
  /** Shown this once. */
  readonly secret: string;
}
