import { createHash, timingSafeEqual } from "node:crypto";
import type { Context, MiddlewareHandler } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { secureHeaders } from "hono/secure-headers";
import { SOLE_USER } from "../model/access.ts";
import { Refusal } from "./refusals.ts";

/** Any port, since a tunnel may bring the server to another. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const SELF = "'self'";
const NONE = "'none'";

export const strictHeaders = (): MiddlewareHandler =>
  secureHeaders({
    strictTransportSecurity: false,
    xFrameOptions: "DENY",
    // Under no-referrer, browsers may send `Origin: null` with the page's own requests.
    referrerPolicy: "same-origin",
    contentSecurityPolicy: {
      defaultSrc: [NONE],
      scriptSrc: [SELF],
      // The component library and the code editor write their styles at run time.
      styleSrc: [SELF, "'unsafe-inline'"],
      imgSrc: [SELF, "data:"],
      fontSrc: [SELF],
      connectSrc: [SELF],
      baseUri: [NONE],
      formAction: [NONE],
      frameAncestors: [NONE],
    },
  });

/** Shuts out other sites, whether they come by a DNS name of their own or by a request from their page. */
export const sameOriginOnly: MiddlewareHandler = ({ req }, next) => {
  const host = req.header("host") ?? "";
  if (!LOOPBACK_HOST.test(host)) {
    throw new Refusal(
      403,
      "This server answers only to localhost.",
      "Open the link that squall serve printed.",
    );
  }
  const origin = req.header("origin") ?? `http://${host}`;
  // Images and links send no Origin, and a page on another port of this machine gets the cookie sent.
  const isFromElsewhere = /^(cross|same)-site$/.test(req.header("sec-fetch-site") ?? "");
  if (origin !== `http://${host}` || (isFromElsewhere && isApi(req.path))) {
    throw new Refusal(403, "Requests from other sites are refused.", "Use the studio itself.");
  }
  return next();
};

export const isApi = (path: string): boolean => /^\/api(\/|$)/.test(path);

export const bearerOf = ({ req }: Context): string | undefined =>
  /^Bearer +(.+)$/i.exec(req.header("authorization") ?? "")?.[1];

/** Takes the token from a header, a link or a cookie. A page's link leaves the cookie behind. */
export function tokenRequired(token: string): MiddlewareHandler {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  const isToken = (given = ""): boolean => timingSafeEqual(digest(given), digest(token));
  return async (context, next) => {
    const { req } = context;
    const linked = req.query("token");
    if (![bearerOf(context), linked, getCookie(context, cookieName(context))].some(isToken)) {
      context.header("WWW-Authenticate", "Bearer");
      throw new Refusal(401, "This needs the server's token.", "Open the link that squall serve printed.");
    }
    context.set("actor", SOLE_USER);
    if (linked === undefined || isApi(req.path)) return next();
    setCookie(context, cookieName(context), token, { httpOnly: true, sameSite: "Lax" });
    if (req.header("sec-fetch-mode") !== "navigate") return next();
    // So that the token stays out of the address bar, and of links that are copied from it.
    const url = new URL(req.url);
    url.searchParams.delete("token");
    return context.redirect(url);
  };
}

/** Cookies do not tell ports apart, and each project's server has a token of its own. */
const cookieName = ({ req }: Context): string => `squall_${new URL(req.url).port}`;
