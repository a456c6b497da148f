import { History as HistoryIcon, Trash2 } from "lucide-react";
import { call, useQuery } from "../api.ts";
import { StartRun } from "../results/start.tsx";
import { go, href } from "../route.ts";
import { RunTable } from "../run/table.tsx";
import { Badge, Card, Head, Tabs } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { PackButton } from "./archives.tsx";
import { useDeletion } from "./deletion.tsx";
import { useDrafting } from "./drafting.tsx";
import { FileEditor } from "./file-editor.tsx";
import { FileTree } from "./tree.tsx";

export function SkillPage({ id, tab, path }: { id: string; tab?: string; path?: string }) {
  const deletion = useDeletion();
  const remove = () =>
    deletion.begin(
      id,
      (including) => call("deleteSkill", { skill: id, including }),
      () => go("skills"),
    );
  const isHistory = tab === "history";
  const query = useQuery("files", { skill: id }, { refreshInterval: 2000 });
  const drafting = useDrafting(id);
  // What was read earlier must not stay editable once the skill has gone.
  return (
    <Loaded query={query.error?.isRefusal ? { error: query.error } : query}>
      {(listing) => (
        <div className={isHistory ? "page full" : "page full fill"}>
          <Head title={listing.name} trail={[["Skills", href("skills")]]}>
            <button type="button" title="You can restore it from the list of skills" onClick={remove}>
              <Trash2 /> Delete
            </button>
            <PackButton skill={id} />
            {drafting.button}
            <StartRun section="triggers" skill={id} />
            <StartRun section="improvements" skill={id} />
            <StartRun section="runs" skill={id} />
          </Head>
          {deletion.view}
          {drafting.view}
          <Tabs
            label="Skill"
            tabs={[
              ["Edit", href("skills", id, "edit"), !isHistory],
              ["History", href("skills", id, "history"), isHistory],
            ]}
          />
          {isHistory ? (
            <History id={id} />
          ) : (
            <div className="workbench">
              <FileTree skill={id} listing={listing} current={path ?? listing.main} />
              <FileEditor key={path ?? listing.main} skill={id} path={path ?? listing.main} listing={listing} />
            </div>
          )}
        </div>
      )}
    </Loaded>
  );
}

function History({ id }: { id: string }) {
  return (
    <Loaded query={useQuery("history", { skill: id })}>
      {(versions) =>
        versions.length === 0 ? (
          <Empty icon={HistoryIcon} title="No version has been measured">
            Each evaluation records the version that it ran, so you can see what your edits did.
          </Empty>
        ) : (
          versions.map(({ hash, runs, changed, isCurrent }) => (
            <Card
              key={runs[0]?.id}
              title={`Version ${hash.slice(0, 7)}`}
              hint={changed.length > 0 ? `Changed: ${changed.join(", ")}` : "The first that was measured."}
              aside={isCurrent && <Badge tone="accent">On disk now</Badge>}
            >
              <RunTable runs={runs} />
            </Card>
          ))
        )
      }
    </Loaded>
  );
}
