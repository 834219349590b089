import type { PythonHost } from "../ports/python.ts";
import { Project } from "./project.ts";
import { packageFile } from "./project-folder.ts";

export function pythonHost(project: Project | string, readStores: PythonHost["readStores"]): PythonHost {
  const { root, store } = typeof project === "string" ? new Project(project) : project;
  return {
    home: (code) => store.checkout(code),
    readStores,
    async start(home, hear) {
      const { PythonProcess } = await import("../adapters/python/process.ts");
      return new PythonProcess({ root, home, script: packageFile("python", "squall", "__main__.py"), hear });
    },
  };
}
