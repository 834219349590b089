import { once } from "node:events";
import { createServer } from "node:http";
import { startPostgres } from "./postgres-server.ts";

/** One PostgreSQL serves a whole run of tests. It starts when the first of them asks for its URL. */
export async function setup({ provide }) {
  let starting: ReturnType<typeof startPostgres> | undefined;
  const desk = createServer((_, response) => {
    starting ??= startPostgres();
    starting.then(
      ({ url }) => response.end(url),
      (error) => response.writeHead(500).end(error.message),
    );
  });
  await once(desk.listen(0, "127.0.0.1"), "listening");
  provide("postgresDesk", `http://127.0.0.1:${desk.address().port}`);
  return async () => {
    desk.close();
    await (await starting)?.remove();
  };
}
