// Markdown becomes elements and never a string of HTML. HTML in it stays text, and no link or image leads anywhere.
import MarkdownIt, { type Token } from "markdown-it";
import { createElement, Fragment, memo, type ReactNode } from "react";

const parser = new MarkdownIt({ html: false });

function leaf({ type, content, children }: Token): ReactNode {
  switch (type) {
    case "inline":
      return elementsOf(children ?? []);
    case "code_inline":
      return <code>{content}</code>;
    case "fence":
    case "code_block":
      return <pre>{content}</pre>;
    case "softbreak":
      return "\n";
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    case "image":
      return <span className="muted">[Image: {content}]</span>;
    default:
      return content;
  }
}

/** `tag` is one of the parser's own few. A text's headings stay out of the page's outline. */
function branch(opening: Token, children: ReactNode[]): ReactNode {
  const { tag, hidden } = opening;
  if (hidden) return createElement(Fragment, null, ...children);
  if (tag === "a") return createElement("u", { title: opening.attrGet("href") }, ...children);
  if (/^h\d$/.test(tag)) return createElement("p", { className: `heading ${tag}` }, ...children);
  return createElement(tag, { start: opening.attrGet("start") }, ...children);
}

function elementsOf(tokens: Token[]): ReactNode {
  const open: { token: Token; siblings: ReactNode[] }[] = [];
  let children: ReactNode[] = [];
  for (const token of tokens) {
    if (token.nesting === 0) children.push(leaf(token));
    else if (token.nesting === 1) {
      open.push({ token, siblings: children });
      children = [];
    } else {
      const { token: opening = token, siblings = [] } = open.pop() ?? {};
      siblings.push(branch(opening, children));
      children = siblings;
    }
  }
  return createElement(Fragment, null, ...children);
}

export const Markdown = memo(({ text }: { text: string }) => (
  <div className="prose">{elementsOf(parser.parse(text, {}))}</div>
));
