import { Search } from "lucide-react";
import { useState } from "react";

const plain = (text: string) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** A search field, and whether a text has all of its words, in any case and with any accents. */
export function useSearch(label: string) {
  const [search, setSearch] = useState("");
  const words = plain(search).split(/\s+/);
  const field = (
    <label className="search">
      <Search />
      <input
        type="search"
        aria-label={label}
        placeholder="Search"
        value={search}
        onChange={({ target }) => setSearch(target.value)}
      />
    </label>
  );
  return { field, matches: (text: string) => words.every((word) => plain(text).includes(word)) };
}
