import { BookOpen } from "lucide-react";
import type { ReactNode } from "react";
import { someOf } from "../../src/base/text.ts";
import { dollars, percent, whole } from "../../src/report/numbers.ts";
import { Badge, Bar, Card } from "../ui/parts.tsx";
import type { ChatView } from "./playground.tsx";

export function Inspector({ chat, list, children }: { chat?: ChatView; list: ReactNode; children: ReactNode }) {
  const { context, catalog, loaded = [] } = chat ?? {};
  const cost = chat && chat.cost !== null ? `${dollars(chat.cost)} so far` : undefined;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <section className="inspector stack close" aria-label="Choices, chats and context" tabIndex={0}>
      <div className="card">{children}</div>
      {list}
      <Card title="Context" aside={<span className="muted small">{cost}</span>}>
        <Bar share={context?.share ?? 0} tone={context?.isCrowded ? "warn" : "accent"} />
        <p className="muted small">
          {context
            ? `${context.isEstimate ? "About " : ""}${whole(context.tokens)} of ${context.isWindowAssumed ? "an assumed " : ""}${whole(context.window)} tokens (${percent(context.share)}).`
            : "Nothing has been sent yet."}
          {context?.isCrowded && " It is crowded, so instructions may be followed less well."}
        </p>
        {loaded.length > 0 && (
          <ul className="actions" aria-label="Loaded skills">
            {loaded.map((name) => (
              <li key={name}>
                <Badge tone="accent">
                  <BookOpen /> {name}
                </Badge>
              </li>
            ))}
          </ul>
        )}
      </Card>
      <Card title="Catalog" hint="The part of the system prompt that offers the skills, exactly as it was sent.">
        {catalog?.text ? (
          <pre className="catalog">{catalog.text}</pre>
        ) : (
          <p className="muted small">{catalog ? "No skill was offered." : "It appears with the first message."}</p>
        )}
        {catalog && catalog.unlisted.length > 0 && (
          <p className="muted small">It has these too, which were not listed: {someOf(catalog.unlisted, 10)}.</p>
        )}
      </Card>
    </section>
  );
}
