import type {
  Account,
  AuditEntry,
  Grant,
  Resource,
  WorkflowAccess,
  WorkflowAction,
} from "../../model/access.ts";

export interface AccessView extends WorkflowAccess {
  /** What the caller may do. Where it holds Python or shell, only a developer may edit or copy it. */
  readonly may: readonly WorkflowAction[];
  /** Why the caller may not edit it, with what to do about that. */
  readonly readOnly?: string;
}

export type Sharing = Pick<WorkflowAccess, "delegates" | "sharedWith" | "sharedWithAll">;

export type Colleague = Pick<Account, "name" | "kind" | "role">;

/** What is left out stays as it is. */
export interface Administration {
  readonly workflows: readonly string[];
  readonly owner?: string;
  readonly runAsOwner?: boolean;
  readonly editLock?: boolean;
  /** For an edit lock, shown to those whom it stops. */
  readonly comment?: string;
}

export interface AdministrationResult {
  readonly changed: readonly string[];
  readonly errors: readonly { readonly workflow: string; readonly error: string }[];
  /** After a transfer: the schedules that the new owner cannot run, and why nobody could be told by mail. */
  readonly notice?: string;
}

export interface ResourceView extends Resource, Grant {}

export interface AuditQuery extends Partial<Pick<AuditEntry, "action" | "subject" | "outcome">> {
  readonly actor?: string;
  /** The `id` of the last entry of the page before. */
  readonly before?: number;
  readonly limit?: number;
}
