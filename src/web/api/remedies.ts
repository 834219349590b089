/** Remedies that name a command, and what does the same in the studio. */
const IN_THE_STUDIO: readonly (readonly [RegExp, string])[] = [
  [/^Resume it or cancel it first:/, "Open that run in History, and resume it or cancel it first."],
  [/^Give one, as in: -p/, "Give it one under Parameters."],
  [/^Run the whole workflow first, or give it with -p/, "Run the whole workflow first."],
  [
    /^Run the whole workflow, or resume a run with --from (\S+)\./,
    "Run the whole workflow, or choose Resume from here at $1.",
  ],
  [/^List them with: squall runs ls/, "It may have been deleted from the history."],
  [/^Add --env (\S+)\./, "Switch to $1 at the top of the page."],
  [/^Wait, or run: squall runs cancel/, "Wait for it to end, or cancel it."],
  [/^To repeat part of it, add --from/, "To repeat part of it, pick a task and choose Resume from here."],
  [/^(.*), repeating (.*): squall runs resume \w+ --from.*/, "$1 with Resume from here, repeating $2."],
  [/^Make it with `squall storage mb/, "Create it under Data, or list it under buckets in squall.yml."],
];

export function inStudioTerms(remedy?: string): string | undefined {
  const [pattern, wording] = IN_THE_STUDIO.find(([pattern]) => pattern.test(remedy ?? "")) ?? [];
  return pattern && wording ? pattern.exec(remedy ?? "")?.[0].replace(pattern, wording) : remedy;
}
