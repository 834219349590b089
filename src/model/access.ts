/** Each may do all that those before it may. */
export const ROLES = ["viewer", "editor", "developer", "admin"] as const;

export type Role = (typeof ROLES)[number];

/** Someone who asks for something, or whose rights a run has. */
export interface Actor {
  readonly name: string;
  readonly role: Role;
}

/** The holder of the one token of a server where nobody signs in. No account can have this name. */
export const SOLE_USER: Actor = { name: "", role: "admin" };

export const hasRole = ({ role }: Actor, least: Role): boolean => ROLES.indexOf(role) >= ROLES.indexOf(least);

export interface Account extends Actor {
  /** A service identity belongs to no person and cannot sign in. It may own workflows and hold API tokens. */
  readonly kind: "person" | "service";
  readonly email?: string;
  /** It can neither sign in nor run anything. Accounts are never deleted, so a name means one identity for good. */
  readonly disabled: boolean;
}
