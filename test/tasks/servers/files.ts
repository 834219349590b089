import { spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import ssh2 from "ssh2";
import { onTestFinished } from "vitest";
import { scratchFolder } from "../../support/scratch.ts";
import { makeCertificate } from "./certificate.ts";

const FILES_PASSWORD = "p@ss:/w%rd 42";

const SIGN_IN = { host: "127.0.0.1", login: "ann", password: FILES_PASSWORD };

const served = (folder, connection) => ({
  folder,
  connection: { ...SIGN_IN, ...connection },
  /** Hidden ones too. */
  files: () =>
    readdirSync(folder, { recursive: true })
      .filter((path) => statSync(join(folder, path)).isFile())
      .sort(),
});

export async function ftpServer(options = {}) {
  const folder = scratchFolder();
  const script = fileURLToPath(new URL("ftp_server.py", import.meta.url));
  const settings = JSON.stringify({ folder, password: FILES_PASSWORD, ...options });
  const server = spawn("/usr/bin/python3", [script, settings], { stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => server.kill());
  const [port] = await once(server.stdout, "data");
  const secured = options.certFile && { conn_type: "ftps", extra: { ca_file: options.certFile } };
  return served(folder, { conn_type: "ftp", port: Number(port), ...secured });
}

export function ftpsServer() {
  const { certFile, keyFile } = makeCertificate();
  return ftpServer({ certFile, keyFile });
}

export function makeSshKey() {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const text = privateKey.export({ type: "sec1", format: "pem" });
  return { text, blob: ssh2.utils.parseKey(text).getPublicSSH() };
}

/** OpenSSH's own SFTP program, behind an SSH server. `onData` hears what clients send, and may hang up. */
export async function sftpServer({ userKey, asksPassword, onData = () => {} } = {}) {
  const folder = scratchFolder();
  const hostKey = makeSshKey();
  const attempts = [];
  const server = new ssh2.Server({ hostKeys: [hostKey.text] }, (client) => {
    client.setNoDelay(true).on("error", () => {});
    client.on("authentication", (attempt) => {
      attempts.push(attempt.method);
      if (asksPassword && attempt.method !== "keyboard-interactive") return attempt.reject();
      if (asksPassword)
        return attempt.prompt("Password:", ([said]) =>
          said === FILES_PASSWORD ? attempt.accept() : attempt.reject(),
        );
      const isKnown =
        attempt.password === FILES_PASSWORD || (userKey && attempt.key?.data.equals(userKey.blob));
      return isKnown ? attempt.accept() : attempt.reject();
    });
    client.on("session", (accept) =>
      accept().on("subsystem", (open) => {
        const channel = open();
        const program = spawn("/usr/lib/openssh/sftp-server", ["-d", folder]);
        channel.pipe(program.stdin).on("error", () => {});
        program.stdout.pipe(channel);
        channel.on("data", (chunk) => onData(chunk, () => client.end()));
        client.on("close", () => program.kill());
      }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const extra = { host_key: `ecdsa-sha2-nistp256 ${hostKey.blob.toString("base64")}` };
  return { ...served(folder, { conn_type: "sftp", port: server.address().port, extra }), attempts };
}
