import { z } from "zod";
import { messageOf, PericiaError } from "../base/error.ts";
import { inScreenWords } from "./screen-words.ts";

/** One thing that the page may ask for. The page takes its types from these, so the two cannot drift apart. */
export function operation<Shape extends z.ZodRawShape, Output>(
  shape: Shape,
  perform: (input: z.output<z.ZodObject<Shape>>, signal: AbortSignal) => Output | Promise<Output>,
) {
  const schema = z.object(shape);
  return async (input: z.input<typeof schema>, signal: AbortSignal): Promise<Output> => {
    const { data, error } = schema.safeParse(input);
    if (error) throw new PericiaError("usage", "The request is not valid.", z.prettifyError(error));
    return await perform(data, signal);
  };
}

/** What the page is told of a failure. */
export interface Failure {
  message: string;
  next: string;
  /** The request was at fault, so asking again will not help. */
  isRefusal?: boolean;
}

export function failureFrom(error: unknown): Failure {
  if (error instanceof PericiaError) return { message: inScreenWords(error.message), next: inScreenWords(error.next) };
  return { message: messageOf(error), next: "Try again. If it goes on, start the studio anew." };
}
