/** The state of the file that a draft started from. */
export interface Saved {
  readonly name: string;
  readonly file: string;
  readonly text: string;
  readonly version: string;
}

export const savedState = ({ name, file, text, version }: Saved): Saved => ({ name, file, text, version });

export interface DraftContent {
  readonly text: string;
  /** Absent until the first save. */
  readonly saved?: Saved;
  /** The workflow that it was copied from. */
  readonly copyOf?: string;
  /** What a new workflow began as, which is no work of the user's. */
  readonly template?: string;
}

export const isUnsaved = ({ text, saved, template }: DraftContent): boolean =>
  text !== (saved?.text ?? template);

const UNDO_STEPS = 200;
const TYPING_PAUSE_MS = 800;

/** A workflow's text while it is edited. The form, the YAML and the graph are all views of it. */
export class Draft {
  /** Why it may not be changed, if it may not. */
  readOnly?: string;
  private past: string[] = [];
  private future: string[] = [];
  private typing?: { readonly field: string; readonly origin: string; readonly at: number };
  private readonly listeners = new Set<() => void>();

  constructor(public content: DraftContent) {}

  get text(): string {
    return this.content.text;
  }

  get canUndo(): boolean {
    return this.past.length > 0;
  }

  get canRedo(): boolean {
    return this.future.length > 0;
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  /** One step that can be undone. */
  edit(change: (text: string) => string): void {
    this.refuseIfReadOnly();
    const text = change(this.text);
    this.typing = undefined;
    this.advance(text, true);
  }

  /**
   * A keystroke. Each applies to the text as it was when typing in the field began, so that what was passed
   * through on the way, such as an empty field or `0.`, leaves no mark on its place or its quoting.
   */
  type(field: string, change: (text: string) => string): void {
    this.refuseIfReadOnly();
    const going = this.typing?.field === field ? this.typing : undefined;
    const origin = going?.origin ?? this.text;
    const text = change(origin);
    this.typing = { field, origin, at: Date.now() };
    this.advance(text, !going || Date.now() - going.at > TYPING_PAUSE_MS);
  }

  undo(): void {
    this.travel(this.past, this.future);
  }

  redo(): void {
    this.travel(this.future, this.past);
  }

  /** Goes on from another state of the file, with `text` as the draft. */
  rebase(saved: Saved, text: string): void {
    this.content = { text: this.text, saved: savedState(saved) };
    this.typing = undefined;
    this.advance(text, true);
  }

  private refuseIfReadOnly(): void {
    if (this.readOnly) throw new Error(this.readOnly);
  }

  private advance(text: string, isNewStep: boolean): void {
    if (text !== this.text) {
      if (isNewStep) this.past = [...this.past.slice(1 - UNDO_STEPS), this.text];
      this.future = [];
    }
    this.show(text);
  }

  private travel(from: string[], to: string[]): void {
    const text = from.pop();
    if (text === undefined) return;
    to.push(this.text);
    this.typing = undefined;
    this.show(text);
  }

  private show(text: string): void {
    this.content = { ...this.content, text };
    for (const listener of this.listeners) listener();
  }
}
