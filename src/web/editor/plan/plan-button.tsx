import { Button } from "@mantine/core";
import { IconListCheck } from "@tabler/icons-react";
import { lazy, type ReactNode, Suspense, useState } from "react";

const PlanDialog = lazy(() => import("./plan-dialog.tsx"));

export function PlanButton({ disabled }: { disabled?: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button
        variant="default"
        disabled={disabled}
        leftSection={<IconListCheck size={16} aria-hidden />}
        title="See what a run would do. Nothing is saved or changed."
        onClick={() => setOpen(true)}
      >
        Plan
      </Button>
      <Suspense>{isOpen && <PlanDialog onClose={() => setOpen(false)} />}</Suspense>
    </>
  );
}
