import { follow, WorkerPool } from "../../src/experiment/schedule.ts";
import { confirmationOf, searchAndConfirm } from "../../src/improve/confirm.ts";
import { lineage, ORIGINAL } from "../../src/improve/progress.ts";
import { FEWEST_SWEEPS, search } from "../../src/improve/search.ts";
import { splitTasks } from "../../src/improve/split.ts";

/**
 * A search whose agent is a coin, on 5 search and 3 held-out tasks. Its proposer offers the edits in a random order, each
 * once, and an edit adds its `worth` to the chance of passing.
 */
export function coinSearch(worths: number[], random: () => number, { base = 0.35, errors = 0, settings = {} } = {}) {
  const items = Array.from({ length: 8 }, (_, i) => ({ name: `t${i}`, holdout: i >= 5 }));
  const state = { split: splitTasks(items, settings, FEWEST_SWEEPS), candidates: [], rounds: [], best: ORIGINAL };
  const offers = worths.map((worth) => ({ worth, order: random() })).sort((a, b) => a.order - b.order);
  const worthOf = (version) => lineage(state, version).reduce((sum, { worth }) => sum + worth, 0);
  const context = {
    state,
    trials: [],
    isHalfSpent: false,
    worthOf,
    runTrial(slot) {
      const passes = random() < base + worthOf(slot.arm);
      // Errors hide only the candidates' failures, which is the way that would flatter them.
      const isLost = !passes && slot.arm !== ORIGINAL && random() < errors;
      context.trials.push({ ...slot, reward: isLost ? null : Number(passes) });
    },
    follow: (policy) =>
      follow(policy, {
        trials: context.trials,
        workers: new WorkerPool(4),
        run: async (slot) => context.runTrial(slot),
      }),
    async propose(most) {
      const made = ({ worth }, i) => ({ id: `c${state.candidates.length + i + 1}`, parent: state.best, worth });
      return { causes: [], candidates: offers.splice(0, most).map(made) };
    },
    save: () => undefined,
    notice: () => undefined,
  };
  return context;
}

/** Follows the real policies to their end. */
export async function outcomeIn(context) {
  await searchAndConfirm(context, "reward", () => search(context));
  const { winner } = context.state;
  const isClaimed = winner !== null && confirmationOf(context, "reward", winner).isProven;
  const edits = isClaimed ? lineage(context.state, winner).length : 0;
  return { isClaimed, worth: isClaimed ? context.worthOf(winner) : 0, edits, trials: context.trials.length };
}
