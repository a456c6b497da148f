// Keeps one pull-request comment up to date. action.yml sets its variables. A comment that cannot be written is a
// warning, and never changes the check's result.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const LONGEST_COMMENT = 65_536;
const PAGE_SIZE = 100;
const { env } = process;
const marker = `<!-- pericia ${env.JOB_KEY} -->`;
const repository = `/repos/${env.GITHUB_REPOSITORY}`;

async function call(method, path, body) {
  const response = await fetch(`${env.GITHUB_API_URL}${path}`, {
    method,
    headers: {
      accept: "application/vnd.github+json",
      authorization: `Bearer ${env.INPUT_GITHUB_TOKEN}`,
      "content-type": "application/json",
      "user-agent": "pericia",
    },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(30_000),
  });
  if (response.ok) return response.json();
  throw Object.assign(new Error(`GitHub answered ${response.status} to ${method} ${path}`), {
    status: response.status,
  });
}

/** Anyone can write the marker, so the author counts too. The token of a workflow or an app may not ask who it is. */
async function ownComment() {
  const me = await call("GET", "/user").catch((error) => {
    if (error.status !== 403) throw error;
  });
  const isOwn = ({ user, body }) => body?.startsWith(marker) && (me ? user?.id === me.id : user?.type === "Bot");
  for (let page = 1; ; page++) {
    const path = `${repository}/issues/${env.PULL_REQUEST}/comments?per_page=${PAGE_SIZE}&page=${page}`;
    const comments = await call("GET", path);
    const found = comments.find(isOwn);
    if (found || comments.length < PAGE_SIZE) return found;
  }
}

function commentText() {
  const report = readFileSync(join(env.REPORTS, "report.md"), "utf8").trim() || "No skill changed.";
  const run = `${env.GITHUB_SERVER_URL}/${env.GITHUB_REPOSITORY}/actions/runs/${env.GITHUB_RUN_ID}`;
  const footer = `Pericia: ${env.RESULT.replace("-", " ")} at ${env.HEAD_SHA.slice(0, 7)} · [Job summary](${run})`;
  const whole = (text) => [marker, text, footer].join("\n\n");
  const fits = whole(report).length <= LONGEST_COMMENT;
  return whole(fits ? report : "The report is too long for a comment. It is in the job summary.");
}

/** A pull request that touches no skill needs no comment, unless an earlier one would be left out of date. */
function hasNews() {
  const file = join(env.REPORTS, "results.json");
  if (env.RESULT !== "passed" || !existsSync(file)) return true;
  const { runs, skipped, neighbours = [] } = JSON.parse(readFileSync(file, "utf8"));
  return runs?.length !== 0 || neighbours.length > 0 || skipped.some(({ why }) => why !== "unchanged");
}

try {
  const own = await ownComment();
  const { head } = await call("GET", `${repository}/pulls/${env.PULL_REQUEST}`);
  if (head.sha !== env.HEAD_SHA) console.log("The pull request has a newer commit, whose run writes the comment.");
  else if (own) await call("PATCH", `${repository}/issues/comments/${own.id}`, { body: commentText() });
  else if (hasNews()) await call("POST", `${repository}/issues/${env.PULL_REQUEST}/comments`, { body: commentText() });
} catch (error) {
  const isRefused = error.status === 403 || error.status === 404;
  const next = isRefused ? ' Give the job "pull-requests: write", or set "comment: false".' : "";
  console.log(`::warning title=Pericia: no comment::${error.message.replace(/\s+/g, " ")}.${next}`);
}
