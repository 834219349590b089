/** Encrypts what must be stored but may hold a secret. */
export interface Vault {
  seal(text: string): string;
  open(sealed: string): string;
  /** A hash against which nobody who lacks the key can test a guess. */
  fingerprint(text: string): string;
}
