import { setImmediate } from "node:timers/promises";
import { count } from "../../base/text.ts";
import { pluginNeedOf } from "../../skill/plugin-needs.ts";
import { catalogTokensOf } from "../../skill/tokens.ts";
import { confirmHosts } from "./confirm.ts";
import { diffOf } from "./diff.ts";
import { folderNameOf } from "./lock.ts";
import type { InstallOutcome, InstallProposal, Result } from "./outcome.ts";
import type { InstallPlan } from "./plan.ts";
import { auditContents, type InstallReview, identifierFor } from "./review.ts";
import { type InstallSession, resultOf } from "./session.ts";
import { commit } from "./transaction.ts";

/**
 * Reviews the plans, asks for consent and writes those that have it. Where `stops` is true of any failure, none is
 * written.
 */
export async function settle(
  plans: readonly InstallPlan[],
  failures: readonly InstallOutcome[],
  session: InstallSession,
  stops: (failure: InstallOutcome) => boolean,
): Promise<Result> {
  const { scope, options } = session;
  const proposals = await propose(plans, session);
  if (proposals.size > 0) options.onReview?.([...proposals.values()]);
  const failed = new Map(failures.map((failure) => [failure.name, failure]));
  const refuse = ({ name }: InstallPlan, message: string, next: string) =>
    failed.set(name, { name, status: "refused", problem: { message, next } });

  for (const [plan, proposal] of failures.some(stops) ? [] : proposals) {
    const risks = proposal.audit.findings.filter(({ severity }) => severity === "high");
    if (risks.length > 0 && !(await options.acceptRisk?.(proposal)))
      refuse(
        plan,
        `Its audit has ${count(risks.length, "high finding")}.`,
        `If you have read the skill and trust it, pass --accept-risk ${plan.name}.`,
      );
  }
  for (let size = -1; size !== failed.size; ) {
    size = failed.size;
    for (const plan of plans.filter(({ name }) => !failed.has(name))) {
      const lacking = plan.candidate?.skill.requires
        .map(folderNameOf)
        .find((name) => failed.has(name) && !session.lock.has(name));
      if (lacking) refuse(plan, `It requires ${lacking}, which was not installed.`, `See to ${lacking} first.`);
    }
  }

  const going = plans.filter(({ name }) => !failed.has(name));
  const asked = going.flatMap((plan) => proposals.get(plan) ?? []);
  const steps = going.flatMap((plan) => plan.step ?? []);
  const isApproved =
    ![...failed.values()].some(stops) && (steps.length === 0 || ((await options.approve?.(asked)) ?? true));
  // Lets a Ctrl-C that came during the audit be heard.
  await setImmediate();
  options.signal?.throwIfAborted();
  const kept = commit(scope, isApproved ? steps : []);
  const verdictsOn = confirmHosts(scope);

  const outcomes = plans.map((plan): InstallOutcome => {
    const { name, status, entry, step } = plan;
    const common = { name, source: entry.source, proposal: proposals.get(plan) };
    const failure = failed.get(name);
    failed.delete(name);
    if (failure || (step && !isApproved)) return { ...common, status: "pending", ...failure };
    const [dir] = scope.pathsOf(name, entry.hosts);
    return { ...common, status, dir, kept: kept.get(name), hosts: step && verdictsOn(name, entry.hosts) };
  });
  return resultOf(scope, [...outcomes, ...failed.values()]);
}

async function propose(
  plans: readonly InstallPlan[],
  { context }: InstallSession,
): Promise<Map<InstallPlan, InstallProposal>> {
  const fresh = plans.flatMap((plan) => (plan.candidate ? { plan, ...plan.candidate } : []));
  const copies = fresh.flatMap(({ plan }) => (plan.installed ? { plan, files: plan.installed } : []));
  const contents = [
    ...fresh.map(({ files, skill, isVerbatim }) => ({ files, dir: isVerbatim ? skill.dir : undefined })),
    ...copies,
  ];
  const reviews = await auditContents(contents, context.scratch, context.signal);
  const earlier = new Map(
    copies.map(({ plan, files }, i) => [plan, new Set(reviews[fresh.length + i]?.findings.map(identifierFor(files)))]),
  );

  return new Map(
    fresh.map(({ plan, name, skill, files, leftOut }, i) => {
      const { entry, base } = plan;
      const { description } = skill;
      const need = pluginNeedOf(skill)?.message;
      const notes = need ? [...plan.notes, `${need} Install the plugin in its host instead.`] : plan.notes;
      const review = reviews[i] as InstallReview;
      const [seen, identify] = [earlier.get(plan), identifierFor(files)];
      const findings = review.findings.filter((one) => !seen?.has(identify(one)));
      const proposal = {
        name,
        description,
        source: entry.source,
        hosts: entry.hosts,
        files: files.length,
        leftOut,
        catalogTokens: catalogTokensOf({ name, description }),
        audit: { ...review, findings },
        diff: base && diffOf(base, files),
        notes,
      };
      return [plan, proposal];
    }),
  );
}
