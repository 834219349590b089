import { onTestFinished } from "vitest";
import { issue } from "../../src/app/accounts/credentials.ts";
import { Workspace } from "../../src/app/workspace.ts";
import { clientOf, serve } from "./client.ts";

const ONE_OF_EACH = { admin: "admin", developer: "developer", editor: "editor", viewer: "viewer" };

/**
 * A team's server in this process, on a new project. `accounts` gives each name its role, or its fields.
 * `as.NAME` calls with a session, as the studio does, or with a token for a service identity. `as.NAME.token` is an
 * API token, and `clientOf({ origin, token })` calls with it. Other `options` are the server's.
 */
export async function serveTeam(files = {}, { accounts = ONE_OF_EACH, ...options } = {}) {
  const { origin, root, write, token: serverToken } = await serve(files, options);
  const workspace = new Workspace({ root, ...options });
  onTestFinished(() => workspace.close());
  const team = { stores: await workspace.stores(), clock: workspace.clock };
  const cookieName = `${options.site?.startsWith("https:") ? "__Host-" : ""}squall_session`;

  async function add(name, fields) {
    const account = { name, kind: "person", ...(typeof fields === "string" ? { role: fields } : fields) };
    await team.stores.accounts.add(account);
    const login = await team.stores.accounts.login({ name });
    const { secret: token } = await issue(team, login, { kind: "token", name: "tests" });
    if (account.kind === "service") return { ...clientOf({ origin, token }), token };
    const cookie = `${cookieName}=${(await issue(team, login, { kind: "session" })).secret}`;
    return { ...clientOf({ origin, cookie }), token, cookie };
  }

  const as = {};
  for (const [name, fields] of Object.entries(accounts)) as[name] = await add(name, fields);
  const signedOut = clientOf({ origin });
  // The description that replies are checked against is not for the signed-out.
  await Object.values(as)[0]?.get("/api/project");
  return { ...team, origin, root, write, workspace, serverToken, as, add, signedOut };
}
