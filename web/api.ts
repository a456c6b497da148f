import { useState } from "react";
import useSWR, { mutate, type SWRConfiguration } from "swr";
import type { About, Api } from "../src/studio/api.ts";
import type { Failure } from "../src/studio/operation.ts";
import { embedded } from "./mount.tsx";

export type Input<Name extends keyof Api> = Parameters<Api[Name]>[0];
export type Output<Name extends keyof Api> = Awaited<ReturnType<Api[Name]>>;

export const about = embedded<About>();
const token = new URLSearchParams(location.search).get("token");

const GONE = {
  message: "The studio is not answering.",
  next: 'If it was stopped, run "pericia studio" again and open the new address.',
};

/** Throws a `Failure`. */
async function post(name: string, input: unknown, more: RequestInit = {}): Promise<Response> {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify(input), ...more };
  const response = await fetch(`/api/${name}`, request).catch(() => Promise.reject(GONE));
  if (response.ok) return response;
  throw await response.json().catch(() => GONE);
}

export function call<Name extends keyof Api>(name: Name, input: Input<Name>, more?: RequestInit) {
  return post(name, input, more).then((response) => response.json()) as Promise<Output<Name>>;
}

/** The disk is the truth, so whatever is shown is asked for again whenever the window gets the focus. */
export function useQuery<Name extends keyof Api>(
  name: Name,
  input: Input<Name> | null,
  options?: SWRConfiguration<Output<Name>, Failure>,
) {
  const defaults = { dedupingInterval: 0, focusThrottleInterval: 500, errorRetryInterval: 2000 };
  const ask = ([, asked]: [Name, Input<Name>]) => call(name, asked);
  return useSWR<Output<Name>, Failure>(input && [name, input], ask, { ...defaults, ...options });
}

/** Asks again for everything on screen. */
export async function refresh(): Promise<void> {
  await mutate(() => true);
}

/** Something that the user sets off: whether it is under way, and why it failed. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; failure?: Failure }>({ busy: false });
  function run(work: () => Promise<unknown>): void {
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (failure: Failure) => setState({ busy: false, failure }),
    );
  }
  return { ...state, run };
}
