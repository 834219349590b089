import { SquallError } from "./errors.ts";

/**
 * The database cannot be reached, or dropped the connection: exit status 1, or HTTP 503. Trying again may
 * help. A transaction that met this while it committed may or may not have been kept.
 */
export class OutageError extends SquallError {}
