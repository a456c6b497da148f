import { useEffect, useState } from "react";
import { duration } from "../../src/report/numbers.ts";
import type { Waiting } from "../../src/studio/waiting.ts";

/** A shorter wait is not worth a number. */
const NOTICED_MS = 3000;

export function Wait({ cause, since }: Waiting) {
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <span>
      {cause}{" "}
      {now - since >= NOTICED_MS && (
        <span aria-hidden="true">({duration(Math.round((now - since) / 1000) * 1000)})</span>
      )}
    </span>
  );
}
