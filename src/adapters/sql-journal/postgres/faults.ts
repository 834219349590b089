import { SquallError } from "../../../model/errors.ts";
import { OutageError } from "../../../model/outage.ts";

/** SQLSTATEs: connection exceptions, no room for another connection, shutdowns, and an idle transaction. */
const PASSING_STATES = /^(08|53300|57P0|25P03)/;

const stateOf = (error: unknown): string | undefined =>
  error instanceof Error && "severity" in error && "code" in error ? String(error.code) : undefined;

/** Whatever is not the server's own answer comes from the network. */
export const isOutage = (error: unknown): boolean => PASSING_STATES.test(stateOf(error) ?? "08");

export function outage(database: string, error: unknown): OutageError {
  // A host with several addresses fails with an AggregateError, which has no message.
  const { message, code } = error as NodeJS.ErrnoException;
  return new OutageError(
    `The database ${database} is out of reach: ${message || code}.`,
    "Try again shortly. If it lasts, check that PostgreSQL is running and that the URL is right.",
  );
}

export const connectionFault = (database: string, error: unknown): SquallError =>
  isOutage(error)
    ? outage(database, error)
    : new SquallError(
        `The database ${database} refused the connection: ${(error as Error).message}.`,
        "Check the user, password and name in its URL. The database must exist; Squall makes the tables.",
      );
