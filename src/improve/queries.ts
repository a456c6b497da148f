// A description will meet other requests than the suite's, so each query is one piece of evidence, however often it ran.
import { type Cell, type Lift, mean, type Pair, total, Z_FIXED } from "../stats/lift.ts";

/** With fewer, not even a query-by-query reversal would be proof. */
export const FEWEST_QUERIES = 4;

/** The mean gain of a query. As in Agresti and Min's interval for pairs, half a gain, half a loss and a tie are added. */
export function liftOverQueries(pairs: readonly Pair[]): Lift {
  const rate = ({ sum, n }: Cell) => sum / n;
  const gains = pairs.map((pair) => rate(pair.with) - rate(pair.baseline));
  const n = gains.length + 2;
  const centre = total(gains) / n;
  const error = Math.sqrt(((total(gains.map((gain) => gain ** 2)) + 1) / n - centre ** 2) / (n - 1));
  return {
    estimate: mean(gains),
    low: Math.max(-1, centre - Z_FIXED * error),
    high: Math.min(1, centre + Z_FIXED * error),
  };
}
