import type {
  AccountPatch,
  AccountRequest,
  AccountView,
  NewToken,
  SessionView,
  TokenRequest,
  TokenView,
} from "../../app/accounts/views.ts";

export interface AccountRoutes {
  "GET /api/session": { reply: SessionView };
  /** `name` may be an email. */
  "POST /api/session": { body: { name: string; password: string }; reply: SessionView };
  "DELETE /api/session": { reply: SessionView };
  /** Ends the caller's other sessions. */
  "PUT /api/session/password": { body: { current: string; password: string }; reply: SessionView };

  /** The caller's own. */
  "GET /api/tokens": { reply: TokenView[] };
  "POST /api/tokens": { body: TokenRequest; reply: NewToken };
  "DELETE /api/tokens/{id}": { reply: TokenView };

  "GET /api/accounts": { reply: AccountView[] };
  "POST /api/accounts": { body: AccountRequest; reply: AccountView };
  "PATCH /api/accounts/{name}": { body: AccountPatch; reply: AccountView };
  "PUT /api/accounts/{name}/password": { body: { password: string }; reply: AccountView };
  "GET /api/accounts/{name}/tokens": { reply: TokenView[] };
  /** For a service identity only. */
  "POST /api/accounts/{name}/tokens": { body: TokenRequest; reply: NewToken };
  "DELETE /api/accounts/{name}/tokens/{id}": { reply: TokenView };
}
