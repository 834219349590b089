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

/** Who stands how to one workflow. */
export interface WorkflowAccess {
  /** Null for one that came from the project's folder or a push. It belongs to the developers as a group. */
  readonly owner: string | null;
  readonly delegates: readonly string[];
  readonly sharedWith: readonly string[];
  readonly sharedWithAll: boolean;
  /** Overrides every other rule on whose rights its runs have. */
  readonly runAsOwner: boolean;
  /** While it is set, nobody changes the definition. */
  readonly editLock: { readonly by: string; readonly comment: string } | null;
}

/** `manage` is to share, archive, switch on and resume. `edit` is that, and no lock in the way. */
export const WORKFLOW_ACTIONS = ["view", "run", "copy", "manage", "edit"] as const;

export type WorkflowAction = (typeof WORKFLOW_ACTIONS)[number];

export const RESOURCE_KINDS = ["environment", "connection", "secret"] as const;

/** An environment, or a connection or a secret parameter in one. */
export interface Resource {
  readonly kind: (typeof RESOURCE_KINDS)[number];
  readonly environment: string;
  readonly name: string;
}

/** Who may use a resource: all who have at least the role, and these accounts besides. */
export interface Grant {
  readonly role: Role;
  readonly accounts: readonly string[];
}

/** `begun` stays where a server died before it knew more. */
export const AUDIT_OUTCOMES = ["done", "refused", "failed", "begun"] as const;

export interface AuditEvent {
  /** An account's name. Null for a command that opened the journal itself. */
  readonly actor: string | null;
  /** Such as `workflow.save`. */
  readonly action: string;
  readonly subject: string;
  readonly environment?: string;
  readonly detail?: string;
  readonly outcome: (typeof AUDIT_OUTCOMES)[number];
}

export interface AuditEntry extends AuditEvent {
  readonly id: number;
  /** ISO 8601. */
  readonly at: string;
}
