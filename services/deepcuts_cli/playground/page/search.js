// The search box: its matches, and its words as a seed of their own.

import { debounced, latest } from "./calls.js";
import { counted, find, refill } from "./elements.js";
import { setSeed } from "./state.js";
import { pickableRow } from "./tracks.js";

const PAGE = 20;
const search = find("#search"), matches = find("#matches"), more = find("#more"), asText = find("#as-text");
const askSearch = latest("search");
let failed = false;

async function showMatches(count = PAGE) {
  const query = search.value.trim();
  if (!query) return closeSearch();
  asText.hidden = false;
  find("bdi", asText).textContent = query;
  const outcome = await askSearch({ query, count });
  if (!outcome || query !== search.value.trim()) return;
  const found = outcome.answer?.matches ?? [];
  failed = !outcome.answer;
  refill(matches, found.map(pickableRow), search);
  if (count === PAGE) matches.scrollTop = 0;
  more.hidden = !outcome.answer?.more;
  const amount = more.hidden ? counted(found.length, "track") : `The best ${found.length} matches`;
  find("#search-note").textContent = outcome.error ?? (found.length ? `${amount}. Enter picks the first.` : "No track matches.");
  return found[0];
}

export const retrySearch = () => failed && showMatches();

function closeSearch() {
  search.value = find("#search-note").textContent = "";
  more.hidden = asText.hidden = true;
  refill(matches, [], search);
}

more.onclick = async () => {
  const shown = matches.children.length;
  await showMatches(shown + PAGE);
  matches.children[shown]?.querySelector("button").focus();
};
asText.onclick = () => {
  if (search.value.trim()) setSeed({ text: search.value.trim(), liked: true });
  search.focus();
  closeSearch();
};
search.oninput = debounced(() => search.form.ariaBusy || showMatches());
search.form.onsubmit = async (event) => {
  event.preventDefault();
  // The pause after the last keystroke must not start a search that overtakes this one.
  search.form.ariaBusy = "true";
  const first = await showMatches();
  search.form.ariaBusy = null;
  if (!first) return search.oninput();
  setSeed({ track: first.track, liked: true });
  closeSearch();
};
matches.onclick = (event) => {
  if (!event.target.closest("button")) return;
  search.focus();
  closeSearch();
};
search.form.parentElement.onkeydown = (event) => {
  if (event.key === "Escape") closeSearch();
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [search, ...matches.children];
  const next = stops[stops.findIndex((stop) => stop.contains(event.target)) + step];
  (next && (find("button", next) ?? next))?.focus();
};
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("#search, #language")) return;
  event.preventDefault();
  search.focus();
});
