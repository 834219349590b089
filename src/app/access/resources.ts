import { readPrivateHost } from "../../adapters/http/private-hosts.ts";
import { NotFoundError } from "../../model/errors.ts";
import { quote } from "../../model/suggest.ts";
import { listConnections } from "../settings/connections.ts";
import type { Studio } from "../studio/studio.ts";
import { accountNames } from "./colleagues.ts";
import { grantOn, toUse, toUseEnvironment } from "./policy.ts";
import { isSecret } from "./secrets.ts";
import type { ResourceView } from "./views.ts";

/** Each environment, and then its connections and its secrets. */
export async function listResources(studio: Studio): Promise<ResourceView[]> {
  const { project, stores } = studio;
  const rules = await stores.rules.read();
  const declared = studio
    .workflows()
    .library.all()
    .flatMap(({ plan }) => [...(plan?.parameters.values() ?? [])])
    .flatMap(({ name, type }) => (type === "secret" ? name : []));
  const views: ResourceView[] = [];
  for (const name of project.environments().keys()) {
    const workspace = studio.workspace(name);
    const { environment } = workspace;
    const connections = (await listConnections(workspace)).map(({ id }) => id);
    const supplied = [...environment.parameters.keys()].filter((key) => isSecret(project, rules, name, key));
    const uses = [
      toUseEnvironment(environment),
      ...connections.sort().map((id) => toUse("connection", name, id)),
      ...[...new Set([...supplied, ...declared])].sort().map((key) => toUse("secret", name, key)),
    ];
    views.push(...uses.map((use) => ({ ...use.resource, ...grantOn(rules, use) })));
  }
  return views;
}

export async function grant(
  studio: Studio,
  { role, accounts, ...resource }: ResourceView,
): Promise<ResourceView> {
  const { kind, environment, name } = resource;
  const isSame = (other: ResourceView): boolean =>
    other.kind === kind && other.environment === environment && other.name === name;
  if (!(await listResources(studio)).some(isSame)) {
    throw new NotFoundError(`${quote(environment)} has no ${kind} ${quote(name)}.`, "Check its spelling.");
  }
  const given = { role, accounts: await accountNames(studio.stores.accounts, accounts) };
  await studio.stores.rules.reviseGrant(resource, () => given);
  return { ...resource, ...given };
}

export async function allowPrivateHosts({ stores }: Studio, typed: readonly string[]): Promise<string[]> {
  const hosts = [...new Set(typed.filter((text) => text.trim() !== "").map(readPrivateHost))];
  await stores.rules.setPrivateHosts(hosts);
  return hosts;
}
