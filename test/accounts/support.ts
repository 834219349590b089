import { request } from "node:http";
import { text } from "node:stream/consumers";
import { addAccount } from "../../src/app/accounts/accounts.ts";
import { storesAt } from "../support/postgres.ts";

export const PASSWORD = "correct horse battery";

/** The accounts of an empty database, with `admin` in them, under a clock that only `pass(ms)` moves. */
export async function teamAt(place) {
  let now = Date.parse("2026-01-01T00:00:00Z");
  const clock = { now: () => now };
  const team = { stores: storesAt(place, clock), clock, pass: (ms) => (now += ms) };
  await addAccount(team, { name: "admin", role: "admin", password: PASSWORD });
  return team;
}

/** With exactly these headers, some of which fetch does not let a caller set. `cookie` is what a browser sends back. */
export function ask(origin, route, { headers = {}, body } = {}) {
  const [method, path] = route.split(" ");
  return new Promise((resolve, reject) =>
    request(origin + path, { method, headers }, async (response) => {
      const cookies = response.headers["set-cookie"] ?? [];
      const cookie = cookies.map((line) => line.split(";")[0]).join("; ");
      resolve({
        status: response.statusCode,
        headers: response.headers,
        text: await text(response),
        cookies,
        cookie,
      });
    })
      .on("error", reject)
      .end(body && JSON.stringify(body)),
  );
}

export const signInAt = (origin, name, password = PASSWORD, headers = {}) =>
  ask(origin, "POST /api/session", { headers, body: { name, password } });
