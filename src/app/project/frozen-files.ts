import { isDeepStrictEqual } from "node:util";
import type { ProjectFiles } from "../../ports/project-files.ts";

/** Answers each question as it did the first time, and can tell whether the files would still agree. */
export class FrozenFiles implements ProjectFiles {
  private readonly answers = new Map<string, { readonly ask: () => unknown; readonly answer: Answer }>();

  constructor(private readonly files: ProjectFiles) {}

  list(folder: string): string[] {
    return this.recall(`list ${folder}`, () => this.files.list(folder));
  }

  read(path: string): string | undefined {
    return this.recall(`read ${path}`, () => this.files.read(path));
  }

  isCurrent(): boolean {
    return [...this.answers.values()].every(({ ask, answer }) => isDeepStrictEqual(answerTo(ask), answer));
  }

  private recall<T>(question: string, ask: () => T): T {
    const known = this.answers.get(question) ?? { ask, answer: answerTo(ask) };
    this.answers.set(question, known);
    if ("error" in known.answer) throw known.answer.error;
    return known.answer.value as T;
  }
}

/** A refusal, such as that of a file too large, is an answer that can change too. */
type Answer = { readonly value: unknown } | { readonly error: unknown };

function answerTo(ask: () => unknown): Answer {
  try {
    return { value: ask() };
  } catch (error) {
    return { error };
  }
}
