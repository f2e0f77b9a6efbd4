// Follows the catalogue, and shows the view that the choices call for.

import { writeAddress } from "./address.js";
import { retryRound, showRound, showTally } from "./blind.js";
import { call, debounced, latest, takeRetry } from "./calls.js";
import { showComparison } from "./compare.js";
import { showControls } from "./controls.js";
import { counted, find, refill, setText } from "./elements.js";
import { seedName } from "./names.js";
import { retrySearch } from "./search.js";
import { renewSeeds, state } from "./state.js";
import { pickableRow } from "./tracks.js";

const WATCH_MILLISECONDS = 2000;
const askPopular = latest("popular");
let catalogue;

async function showPopular() {
  const outcome = await askPopular({ languages: state.languages });
  if (!outcome) return;
  setText("#start .problem", outcome.error ?? (outcome.answer.length ? "" : "No track is in these languages."));
  refill(find("#start ul"), (outcome.answer ?? []).map(pickableRow));
}

// Only new choices take away a blind pair that the person is looking at.
function showResults(chosen) {
  writeAddress(state);
  const views = { start: showPopular, compare: showComparison, blind: chosen ? showRound : retryRound };
  const view = state.seeds.some((seed) => seed.liked) ? state.mode : "start";
  for (const name in views) {
    const part = find(`#${name}`);
    if (name !== view && part.contains(document.activeElement)) find("#results").focus({ preventScroll: true });
    part.hidden = name !== view;
  }
  if (view !== "compare") find("#summary").textContent = "";
  find("#tally").hidden = state.mode !== "blind";
  if (state.mode === "blind") showTally();
  views[view](catalogue);
}

async function followCatalogue() {
  const asked = state.seeds.filter((seed) => seed.track);
  const { seeds, ...now } = await call("catalogue", { seeds: asked.map((seed) => seed.track) });
  const gone = asked.filter((_, place) => !seeds[place]).map((seed) => `“${seedName(seed)}”`);
  if (gone.length) setText("#gone", `Left out, since the catalogue no longer has ${gone.length > 1 ? "them" : "it"}: ${gone.join(", ")}.`);
  const renewed = renewSeeds(new Map(asked.map((seed, place) => [seed, seeds[place]])));
  const first = !catalogue, retry = takeRetry();
  if (!renewed && !retry && JSON.stringify(now) === JSON.stringify(catalogue)) return;
  catalogue = now;
  find("#app").hidden = false;
  find("#fictional").hidden = !catalogue.fictional;
  find("#catalogue").textContent = counted(catalogue.tracks, "track");
  showControls(catalogue);
  showResults(first || renewed);
  if (retry) retrySearch();
  if (first) find("#search").focus({ preventScroll: true });
}

async function watch() {
  if (!document.hidden || !catalogue) setText("#trouble", await followCatalogue().then(() => "", (error) => error.message));
  setTimeout(watch, WATCH_MILLISECONDS);
}

document.addEventListener("chosen", () => {
  setText("#gone", "");
  showControls(catalogue);
});
document.addEventListener("chosen", debounced(() => showResults(true), 60));
// The page's own changes to the address fire no event, so this is another link.
addEventListener("hashchange", () => location.reload());
find(".skip").onclick = () => find("#results").focus();
watch();
