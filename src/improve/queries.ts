// A description will meet other requests than the suite's, so each query is one piece of evidence, however often it ran.
import { type Cell, type Lift, mean, type Pair, total } from "../stats/lift.ts";
import { studentT } from "../stats/other-tasks.ts";

/** With fewer, not even a gain on every one would be proof. */
export const FEWEST_QUERIES = 5;

/** The mean gain of a query. As in Agresti and Min's interval for pairs, half a gain, half a loss and a tie are added. */
export function liftOverQueries(pairs: readonly Pair[]): Lift {
  const rate = ({ sum, n }: Cell) => sum / n;
  const gains = pairs.map((pair) => rate(pair.with) - rate(pair.baseline));
  const n = gains.length + 2;
  const centre = total(gains) / n;
  const error = Math.sqrt(((total(gains.map((gain) => gain ** 2)) + 1) / n - centre ** 2) / (n - 1));
  const half = studentT(n - 1) * error;
  return {
    estimate: mean(gains),
    low: Math.max(-1, centre - half),
    high: Math.min(1, centre + half),
  };
}
