/** Kinds of byte, each with the tokens that it costs at the start of a run and further into one. */
const KINDS: [pattern: RegExp, first: number, further: number][] = [
  [/[a-z]/, 0.77, 0.02],
  [/[A-Z]/, 0.08, 0.34],
  [/\d/, 1.6, 0.15],
  [/[ \t]/, 0.21, 0.03],
  [/[\r\n]/, 0.83, 0],
  [/[\xc0-\xff]/, 0.44, 0.44],
  [/[\x80-\xbf]/, 0.18, 0.18],
  [/./, 0.82, 0.13],
];

const KIND_OF = Uint8Array.from({ length: 256 }, (_, byte) =>
  KINDS.findIndex(([pattern]) => pattern.test(String.fromCharCode(byte))),
);
const COST = Uint8Array.from({ length: 64 }, (_, pair) =>
  Math.round(100 * (KINDS[pair & 7]?.[pair >> 3 === (pair & 7) ? 2 : 1] ?? 0)),
);

/**
 * Roughly how many tokens UTF-8 text costs a model. The weights are a least-squares fit to the o200k tokenizer on
 * public skills. It takes one pass over the bytes, because a tokenizer would take longer than all the rules together.
 */
export function estimateTokens(bytes: Uint8Array): number {
  let hundredths = 0;
  let previous = 4;
  for (let i = 0; i < bytes.length; i++) {
    const kind = KIND_OF[bytes[i] as number] as number;
    hundredths += COST[(previous << 3) | kind] as number;
    previous = kind;
  }
  return Math.round(hundredths / 100);
}

/** What a skill's name and description cost in every conversation, without any one host's markup. */
export function catalogTokensOf({ name, description }: { name: string; description: string }): number {
  return estimateTokens(Buffer.from(`${name}: ${description}`));
}
