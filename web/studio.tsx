import { BookOpen, Bot, Compass, FlaskConical, ListTodo, MessagesSquare, ShieldOff } from "lucide-react";
import { AgentsPage } from "./agents/agents.tsx";
import { about } from "./api.ts";
import { Boundary, mount } from "./mount.tsx";
import { lastChat, PlaygroundPage } from "./playground/playground.tsx";
import { ComparePage } from "./results/compare.tsx";
import { GradingPage } from "./results/grading.tsx";
import { ImprovementPage } from "./results/improvement.tsx";
import { ResultsPage } from "./results/lists.tsx";
import { RunPage } from "./results/run.tsx";
import { TriggerPage } from "./results/triggers.tsx";
import { ReviewPage } from "./review/review.tsx";
import { focusMain, href, useRoute } from "./route.ts";
import { SkillsPage } from "./skills/list.tsx";
import { Orphans } from "./skills/orphans.tsx";
import { SkillPage } from "./skills/skill.tsx";
import { Brand, ThemeButton } from "./ui/brand.tsx";
import { Badge, capital } from "./ui/parts.tsx";
import { Empty } from "./ui/states.tsx";
import "./styles/studio.css";

const SECTIONS = { review: ListTodo, skills: BookOpen, agents: Bot, playground: MessagesSquare, runs: FlaskConical };

function View({ route: [section, id, part, ...rest] }: { route: string[] }) {
  switch (section || "review") {
    case "review":
      return <ReviewPage />;
    case "compare":
      return <ComparePage by={id === "models" ? id : "runs"} before={part} after={rest[0]} />;
    case "skills":
      return id ? <SkillPage id={id} tab={part} path={rest[0]} /> : <SkillsPage />;
    case "agents":
      return <AgentsPage name={id} />;
    case "playground":
      return <PlaygroundPage id={id} agent={part} />;
    case "runs":
      if (!id) return <ResultsPage kind="runs" />;
      return part === "grade" ? <GradingPage id={id} /> : <RunPage id={id} trial={rest[0]} beside={rest[1]} />;
    case "triggers":
      return id ? <TriggerPage id={id} /> : <ResultsPage kind="triggers" />;
    case "improvements":
      return id ? <ImprovementPage id={id} /> : <ResultsPage kind="improvements" />;
    default:
      return (
        <Empty icon={Compass} title="There is no such page">
          Choose one from the menu.
        </Empty>
      );
  }
}

function Studio() {
  const route = useRoute();
  const section = ["triggers", "improvements", "compare"].includes(route[0] ?? "") ? "runs" : route[0] || "review";
  // The choices of a comparison are in its address, and keep the focus as they change. So is a skill's open file.
  const page = route.slice(0, route[0] === "compare" || route[0] === "skills" ? 2 : 3);
  return (
    <div className="shell">
      <header className="side">
        <button type="button" className="skip" onClick={focusMain}>
          Skip to the content
        </button>
        <Brand />
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([name, Icon]) => (
            <a
              key={name}
              href={name === "playground" ? href(name, ...(name === section ? [] : lastChat)) : href(name)}
              aria-current={name === section ? "page" : undefined}
            >
              <Icon /> {capital(name)}
            </a>
          ))}
        </nav>
        {about.isUnconfined && (
          <Badge tone="warn">
            <ShieldOff /> No sandbox
          </Badge>
        )}
        <div className="project">
          <p>
            <strong title={about.project}>{about.project}</strong>
            <span className="muted small">Version {about.version}</span>
          </p>
          <ThemeButton />
        </div>
      </header>
      <main tabIndex={-1}>
        <Orphans />
        <Boundary key={JSON.stringify(page)}>
          <View route={route} />
        </Boundary>
      </main>
    </div>
  );
}

// By the second click of a double click, or the repeat of a held key, the button may stand for the next item.
const isOnce = ({ target }: Event) => target instanceof Element && target.closest("button:not(.square, .cm-editor *)");
for (const type of ["click", "keydown"] as const) {
  const guard = (event: MouseEvent | KeyboardEvent) => {
    const isRepeat = event instanceof KeyboardEvent ? event.repeat && event.key === "Enter" : event.detail > 1;
    if (!isRepeat || !isOnce(event)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener(type, guard, { capture: true });
}

mount(<Studio />);
