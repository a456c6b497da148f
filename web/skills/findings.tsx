import { Check, CircleAlert, Info, TriangleAlert, WandSparkles } from "lucide-react";
import { type RefObject, useEffect, useState } from "react";
import { count } from "../../src/base/text.ts";
import { whole } from "../../src/report/numbers.ts";
import type { Failure } from "../../src/studio/operation.ts";
import { call, type Output } from "../api.ts";
import { go } from "../route.ts";
import { Problem } from "../ui/states.tsx";
import type { Handle } from "./code.tsx";

const PAUSE_MS = 250;
const SEVERITIES = { error: ["bad", CircleAlert], warning: ["warn", TriangleAlert], info: ["plain", Info] } as const;

/** Lints `text` whenever typing pauses or `stamp`, which stands for the files on disk, changes. A result that is not `isFresh` is about an earlier text. */
export function useLint(skill: string, text: string | null, stamp: string) {
  const [last, setLast] = useState<{ text?: string; data?: Output<"lint">; failure?: Failure }>({});
  useEffect(() => {
    if (text === null) return;
    let isWanted = true;
    const timer = setTimeout(() => {
      call("lint", { skill, text }).then(
        (data) => isWanted && setLast({ text, data }),
        (failure: Failure) => isWanted && setLast({ text, failure }),
      );
    }, PAUSE_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [skill, text, stamp]);
  return { ...last, isFresh: last.text === text };
}

interface FindingsProps {
  skill: string;
  main: string;
  lint: ReturnType<typeof useLint>;
  editor: RefObject<Handle | null>;
  onShow(): void;
}

export function Findings({ skill, main, lint: { data, failure, isFresh }, editor, onShow }: FindingsProps) {
  function show(path: string, line: number) {
    if (path !== main) return go("skills", skill, "edit", path);
    onShow();
    requestAnimationFrame(() => editor.current?.show(line));
  }
  return (
    <section className="findings" aria-label="Findings">
      <Problem of={failure} />
      <header>
        <strong role="status">
          {data?.findings.length === 0 && <Check />}
          {!data ? "Checking" : data.findings.length > 0 ? count(data.findings.length, "finding") : "No findings"}
        </strong>
        {data && <span className="muted small">≈ {whole(data.tokens)} tokens when loaded</span>}
      </header>
      <ul>
        {data?.findings.map(({ rule, severity, message, path, line, column, fix }) => {
          const [tone, Icon] = SEVERITIES[severity];
          return (
            <li key={[rule, path, line, column, message].join()} className={tone}>
              <Icon role="img" aria-label={severity} />
              <button type="button" className="bare" onClick={() => show(path, line)}>
                {message}{" "}
                <span className="muted small">{`${rule} · ${path === main ? "line " : `${path}:`}${line}`}</span>
              </button>
              {fix && (
                <button
                  type="button"
                  aria-label={`Fix ${rule}`}
                  disabled={!isFresh}
                  onClick={() => editor.current?.fix(fix)}
                >
                  <WandSparkles /> Fix
                </button>
              )}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
