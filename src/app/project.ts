import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { diskFiles } from "../adapters/disk/project-files.ts";
import { parseSchema } from "../adapters/files/schema.ts";
import { BUILT_IN_FOLDER } from "../compile/components.ts";
import { Library } from "../compile/library.ts";
import { Problems } from "../compile/problems.ts";
import { compileSettings, type EnvironmentSettings, SETTINGS_FILE } from "../compile/project-settings.ts";
import { NotFoundError, SquallError } from "../model/errors.ts";
import type { Problem } from "../model/problem.ts";
import { quote, suggest } from "../model/suggest.ts";
import { stringValue } from "../model/value.ts";
import type { ProjectFiles } from "../ports/project-files.ts";
import { packageFile } from "./project-folder.ts";

export const PARAMETER_VARIABLE = "SQUALL_PARAMETER_";

/** As files of the project, they are pinned with a run like its own. */
function withBuiltInComponents(own: ProjectFiles): ProjectFiles {
  const builtIn = (): ProjectFiles => diskFiles(packageFile("python"));
  return {
    list: (folder) =>
      folder === BUILT_IN_FOLDER
        ? builtIn()
            .list("components")
            .map((path) => path.replace("components", BUILT_IN_FOLDER))
        : own.list(folder),
    read: (path) =>
      path.startsWith(`${BUILT_IN_FOLDER}/`)
        ? builtIn().read(path.replace(BUILT_IN_FOLDER, "components"))
        : own.read(path),
  };
}

/** A project's files. Nothing is cached, so each call sees them as they stand. */
export class Project {
  readonly files: ProjectFiles;

  constructor(readonly root: string) {
    this.files = withBuiltInComponents(diskFiles(root));
  }

  library(): Library {
    return new Library(this.files);
  }

  environments(): Map<string, EnvironmentSettings> {
    const problems = new Problems();
    const environments = this.readSettings(problems, (path) => resolve(this.root, path));
    problems.throwIfAny();
    return environments;
  }

  /** Variables such as `SQUALL_PARAMETER_var_token` join its parameters, so a secret need not be in git. */
  environment(name: string): EnvironmentSettings {
    const environments = this.environments();
    const found = environments.get(name);
    if (!found) {
      throw new NotFoundError(
        `${SETTINGS_FILE} has no environment ${quote(name)}.`,
        suggest(name, [...environments.keys()]),
      );
    }
    const variables = Object.entries(process.env)
      .filter(([key]) => key.startsWith(PARAMETER_VARIABLE))
      .map(([key, text = ""]) => [key.slice(PARAMETER_VARIABLE.length), stringValue(text)] as const);
    return { ...found, parameters: new Map([...found.parameters, ...variables]) };
  }

  /** A missing data file is a problem here, but stops no run that does not read it. */
  settingsProblems(): Problem[] {
    const problems = new Problems();
    this.readSettings(problems, (path) => {
      if (existsSync(resolve(this.root, path))) return path;
      throw new SquallError(`There is no file ${quote(path)}.`, "Give a path from the project's folder.");
    });
    return problems.list();
  }

  private readSettings(
    problems: Problems,
    locateFile: (path: string) => string,
  ): Map<string, EnvironmentSettings> {
    return compileSettings(this.files.read(SETTINGS_FILE), { problems, parseSchema, locateFile });
  }
}
