import { type Extension, RangeSet, type Text } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter } from "@codemirror/view";
import { type RefObject, useEffect, useMemo } from "react";
import { hasBreakpoint } from "../../../model/debugging.ts";
import { entryOf, nodeAt, parse } from "../../yaml/tree.ts";
import { allTasks, listOf } from "../workflow/tasks.ts";
import { useSavedName } from "./breakpoint-toggle.tsx";
import classes from "./debug.module.css";
import { useDebugging } from "./debugging.ts";

class Dot extends GutterMarker {
  constructor(override readonly elementClass: string) {
    super();
  }
}

const DOTS = { set: new Dot(`${classes.toggle} ${classes.set}`), unset: new Dot(`${classes.toggle}`) };
const CURRENT_LINE = Decoration.line({ class: classes.current });

/** Where the line of each task's name starts. */
function taskLines(doc: Text): { name: string; from: number }[] {
  const { root } = parse(doc.toString());
  return allTasks(root).map(({ name, path }) => ({
    name,
    from: doc.lineAt(entryOf(nodeAt(root, ...listOf(path)), name)?.start ?? 0).from,
  }));
}

/** Breakpoints beside the YAML's tasks, and the line where the run is paused. */
export function useDebugGutter(view: RefObject<EditorView | undefined>): Extension {
  const workflow = useSavedName();
  const { breakpoints, pause, toggle } = useDebugging();
  const current = pause?.stack.findLast((frame) => frame.workflow === workflow)?.task;
  useEffect(() => {
    const line = view.current && taskLines(view.current.state.doc).find(({ name }) => name === current);
    if (line) view.current?.dispatch({ effects: EditorView.scrollIntoView(line.from, { y: "center" }) });
  }, [view, current]);
  return useMemo(() => {
    if (!workflow) return [];
    const dotFor = (name: string): Dot =>
      hasBreakpoint(breakpoints, { workflow, kind: "task", name }) ? DOTS.set : DOTS.unset;
    return [
      gutter({
        class: classes.gutter,
        markers: ({ state }) =>
          RangeSet.of(
            taskLines(state.doc).map(({ name, from }) => dotFor(name).range(from)),
            true,
          ),
        domEventHandlers: {
          mousedown({ state }, line) {
            const task = taskLines(state.doc).find(({ from }) => from === line.from);
            if (task) toggle({ workflow, kind: "task", name: task.name });
            return task !== undefined;
          },
        },
      }),
      EditorView.decorations.compute(["doc"], ({ doc }) => {
        const marked = taskLines(doc).filter(({ name }) => name === current);
        return Decoration.set(marked.map(({ from }) => CURRENT_LINE.range(from)));
      }),
    ];
  }, [workflow, breakpoints, current, toggle]);
}
