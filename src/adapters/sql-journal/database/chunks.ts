// Keeps a statement well inside every database's limit on bound values.
const ROWS_PER_STATEMENT = 200;

export function* chunks<T>(items: readonly T[] = []): Generator<T[]> {
  for (let start = 0; start < items.length; start += ROWS_PER_STATEMENT) {
    yield items.slice(start, start + ROWS_PER_STATEMENT);
  }
}
