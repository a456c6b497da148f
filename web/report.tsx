// The HTML report: the studio's views of a run, over data in the page itself.
import { FileX } from "lucide-react";
import { describeLibrary } from "../src/report/library-wording.ts";
import type { ReportData } from "../src/studio/html-report.ts";
import { Boundary, embedded, mount } from "./mount.tsx";
import { href, useRoute } from "./route.ts";
import { LibraryTable, NeighbourChecks } from "./run/library.tsx";
import { nameOf, Overview, RunFacts } from "./run/overview.tsx";
import { RunTable } from "./run/table.tsx";
import { Trial, TrialPage } from "./run/trial.tsx";
import { Brand, ThemeButton } from "./ui/brand.tsx";
import { Head } from "./ui/parts.tsx";
import { Empty } from "./ui/states.tsx";

const { runs, version, library, neighbours = [] } = embedded<ReportData>();

/** It breaks between words, and not at a flag's hyphens. */
function Command({ text }: { text: string }) {
  return (
    <code className="command">
      {[...text.matchAll(/\S+\s*/g)].map((word) => (
        <span key={word.index}>{word[0]}</span>
      ))}
    </code>
  );
}

function View({ route: [, id, , name, beside] }: { route: string[] }) {
  const run = runs.length === 1 ? runs[0] : runs.find(({ row }) => row.id === id);
  if (!run) {
    return (
      <div className="page">
        <Head title={library ? "Skills" : "Runs"} about={library && describeLibrary(library)} />
        <NeighbourChecks checks={neighbours} />
        {library && (
          <LibraryTable
            skills={library.skills}
            linkOf={({ run }) => run && href("runs", run)}
            next={({ action, command }) => action !== "keep" && <Command text={command} />}
          />
        )}
        {runs.length > (library?.skills.length ?? 0) && (
          <div className="card list">
            <RunTable runs={runs.map(({ row }) => row)} />
          </div>
        )}
      </div>
    );
  }
  const { view, trials } = run;
  const show = (one: string) =>
    Object.hasOwn(trials, one) && trials[one] ? (
      <Trial trial={trials[one]} />
    ) : (
      <Empty icon={FileX} title="This trial is not in the file">
        A report holds up to 50 MB of trials, and none if it was made from a results.json. Read the others where the run
        is stored, with <code>pericia report --trial</code>.
      </Empty>
    );
  if (name) return <TrialPage run={view} name={name} beside={beside} show={show} />;
  return (
    <div className="page">
      <Head
        title={nameOf(view)}
        trail={runs.length > 1 ? [["Runs", href("runs")]] : []}
        about={<RunFacts run={view} />}
      />
      {runs.length === 1 && <NeighbourChecks checks={neighbours} />}
      <Overview run={view} />
    </div>
  );
}

function Report() {
  const route = useRoute();
  return (
    <>
      <header className="top">
        <Brand />
        <span className="muted small">Report, made by version {version}</span>
        <ThemeButton />
      </header>
      <main tabIndex={-1}>
        <Boundary key={route.slice(0, 3).join()}>
          <View route={route} />
        </Boundary>
      </main>
    </>
  );
}

mount(<Report />);
