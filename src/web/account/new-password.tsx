import { PasswordInput, type PasswordInputProps } from "@mantine/core";
import type { ReactNode } from "react";
import { SHORTEST_PASSWORD } from "../../model/password.ts";

export const NewPasswordInput = (props: PasswordInputProps): ReactNode => (
  <PasswordInput
    autoComplete="new-password"
    description={`At least ${SHORTEST_PASSWORD} characters.`}
    {...props}
  />
);
