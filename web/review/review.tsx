// The home page: what to do with each skill, worst first.
import { SearchX } from "lucide-react";
import { useEffect, useState } from "react";
import { describeLibrary } from "../../src/report/library-wording.ts";
import { whole } from "../../src/report/numbers.ts";
import type { ReviewRow } from "../../src/studio/review/worker.ts";
import { useQuery } from "../api.ts";
import { href } from "../route.ts";
import { LibraryTable } from "../run/library.tsx";
import { Deleted } from "../skills/list.tsx";
import { capital, Head, Switch } from "../ui/parts.tsx";
import { useSearch } from "../ui/search.tsx";
import { Empty, Loaded, Spinner } from "../ui/states.tsx";
import { useSteps } from "./steps.tsx";

const AT_ONCE = 100;

/** Until a whole review has come, a quicker one is shown. */
let isAudited = false;

export function ReviewPage() {
  const first = useQuery("reviewWithoutAudit", isAudited ? null : {}, { revalidateOnFocus: false });
  const onSuccess = () => {
    isAudited = true;
  };
  const full = useQuery("review", isAudited || first.data ? {} : null, { onSuccess });
  const query = full.data ? full : { data: first.data, error: first.error ?? full.error };
  const search = useSearch("Search skills");
  const steps = useSteps();
  const [chosen, setChosen] = useState("all");
  const [most, setMost] = useState(AT_ONCE);
  // With nothing to review, the place to be is where skills are added.
  const isEmpty = full.data?.skills.length === 0 && !full.isValidating;
  useEffect(() => {
    if (isEmpty) location.replace(href("skills"));
  }, [isEmpty]);
  if (query.data?.skills.length === 0) return <Loaded query={{ error: full.error }}>{() => null}</Loaded>;

  function table(all: ReviewRow[]) {
    const actions = ["all", ...new Set(all.map(({ action }) => action))];
    const wanted = actions.includes(chosen) ? chosen : "all";
    const skills = all.filter(
      ({ action, dir, name, reason }) => ["all", action].includes(wanted) && search.matches(`${dir} ${name} ${reason}`),
    );
    return (
      <>
        <div className="actions">
          {search.field}
          {actions.length > 2 && (
            <Switch
              label="Action"
              options={actions.map((one) => [one, capital(one)])}
              value={wanted}
              onChange={setChosen}
            />
          )}
        </div>
        {!full.data && !full.error && (
          <p className="muted small" role="status">
            <Spinner /> Auditing the skills.
          </p>
        )}
        {skills.length > 0 ? (
          <LibraryTable
            skills={skills.slice(0, most)}
            linkOf={({ dir }) => href("skills", dir)}
            next={steps.controlOf}
          />
        ) : (
          <Empty icon={SearchX} title="No skill matches">
            Search looks in names, folders and reasons.
          </Empty>
        )}
        {skills.length > most && (
          <p>
            <button type="button" onClick={() => setMost(Infinity)}>
              Show the other {whole(skills.length - most)}
            </button>
          </p>
        )}
      </>
    );
  }

  return (
    <div className="page">
      <Head
        title="Review"
        about={
          query.data ? describeLibrary(query.data) : "Checking each skill. Many of them take a while the first time."
        }
      />
      {steps.view}
      <Loaded query={query}>{({ skills }) => table(skills)}</Loaded>
      <Deleted />
    </div>
  );
}
