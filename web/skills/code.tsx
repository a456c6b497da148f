import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { markdown } from "@codemirror/lang-markdown";
import { yaml, yamlFrontmatter } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { diff } from "@codemirror/merge";
import { highlightSelectionMatches, openSearchPanel, search, searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, type Text, Transaction } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { type Ref, useEffect, useEffectEvent, useImperativeHandle, useLayoutEffect, useRef } from "react";
import type { Output } from "../api.ts";

type EditorFinding = Output<"lint">["findings"][number];

export interface Handle {
  show(line: number): void;
  find(): void;
  /** Both are made as edits, so that they can be undone. */
  replace(text: string): void;
  fix(fix: NonNullable<EditorFinding["fix"]>): void;
}

const COLOURS = HighlightStyle.define([
  { tag: [tags.heading, tags.strong], fontWeight: "700" },
  { tag: tags.emphasis, fontStyle: "italic" },
  { tag: [tags.propertyName, tags.link, tags.url], color: "var(--accent)" },
  { tag: [tags.monospace, tags.string], color: "var(--good)" },
  { tag: [tags.comment, tags.meta, tags.processingInstruction], color: "var(--muted)" },
]);

const UNDO = new Compartment();

/** Only what differs, so that the caret, the scroll position and the marks of findings stay with their text. */
function changesTo(doc: Text, text: string) {
  const changes = diff(doc.toString(), text, { timeout: 200 });
  return changes.map(({ fromA, toA, fromB, toB }) => ({ from: fromA, to: toA, insert: text.slice(fromB, toB) }));
}

function languageOf(path: string) {
  return /\.md$/i.test(path) ? yamlFrontmatter({ content: markdown() }) : /\.ya?ml$/i.test(path) ? yaml() : [];
}

function diagnosticOf(doc: Text, { line, column, text, severity, message }: EditorFinding): Diagnostic {
  const { from: start, to: end } = doc.line(Math.min(line, doc.lines));
  const from = Math.min(end, start + (column ?? 1) - 1);
  return { from, to: column && text ? Math.min(end, from + text.length) : end, severity, message };
}

interface CodeProps {
  path: string;
  text: string;
  hidden: boolean;
  readOnly: boolean;
  /** Absent while they are being worked out, when the old ones stay. */
  findings: EditorFinding[] | undefined;
  onChange(text: string): void;
  ref: Ref<Handle>;
}

export function Code({ path, text, hidden, readOnly, findings, onChange, ref }: CodeProps) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const changed = useEffectEvent(onChange);
  const current = useEffectEvent(() => text);

  useLayoutEffect(() => {
    view.current = new EditorView({
      parent: parent.current ?? undefined,
      doc: current(),
      extensions: [
        [lineNumbers(), highlightSpecialChars(), UNDO.of(history()), EditorView.lineWrapping],
        [search({ top: true }), highlightSelectionMatches(), keymap.of(searchKeymap)],
        [languageOf(path), syntaxHighlighting(COLOURS), keymap.of([...defaultKeymap, ...historyKeymap])],
        EditorState.readOnly.of(readOnly),
        EditorView.contentAttributes.of({ "aria-label": path, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((one) => one.annotation(Transaction.remote)))
            changed(state.doc.toString());
        }),
      ],
    });
    return () => view.current?.destroy();
  }, [path, readOnly]);

  useLayoutEffect(() => {
    const doc = view.current?.state.doc;
    if (!doc || doc.toString() === text) return;
    // The text comes from disk. An undo past it would erase someone's change, so the history starts again.
    const annotations = Transaction.remote.of(true);
    view.current?.dispatch({ changes: changesTo(doc, text), annotations, effects: UNDO.reconfigure([]) });
    view.current?.dispatch({ effects: UNDO.reconfigure(history()) });
  }, [text]);

  useEffect(() => {
    const state = view.current?.state;
    if (state && findings)
      view.current?.dispatch(
        setDiagnostics(
          state,
          findings.map((one) => diagnosticOf(state.doc, one)),
        ),
      );
  }, [findings]);

  useImperativeHandle(ref, () => ({
    show(line) {
      const doc = view.current?.state.doc;
      view.current?.dispatch({
        selection: { anchor: doc?.line(Math.min(line, doc.lines)).from ?? 0 },
        scrollIntoView: true,
      });
      view.current?.focus();
    },
    find: () => view.current && openSearchPanel(view.current),
    replace(text) {
      view.current?.dispatch({
        changes: changesTo(view.current.state.doc, text),
        annotations: isolateHistory.of("full"),
      });
    },
    fix({ line, count, lines }) {
      const doc = view.current?.state.doc;
      if (!doc) return;
      const startOf = (number: number) => (number > doc.lines ? doc.length : doc.line(number).from);
      const insert = lines.map((one) => `${one}\n`).join("");
      view.current?.dispatch({ changes: { from: startOf(line), to: startOf(line + count), insert } });
      view.current?.focus();
    },
  }));

  return <div ref={parent} className="code" hidden={hidden} />;
}
