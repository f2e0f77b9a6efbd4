// Search, seeds, the dial and the languages.

import { call, debounced, latest } from "./calls.js";
import { counted, element, find, refill } from "./elements.js";
import { languageName, titleOf } from "./names.js";
import { choose, removeSeed, setSeed, state } from "./state.js";
import { naming, pickableRow } from "./tracks.js";

const search = find("#search"), matches = find("#matches"), askSearch = latest("search");
const offered = new Set();
const INTENTS = {
  "": "Similar for one seed, and a mix for several.",
  similar: "What is like these?",
  mix: "What belongs with these?",
  next: "What should play now? The last liked seed is playing, and a dislike is a skip.",
};

async function showMatches() {
  const query = search.value.trim();
  if (!query) return closeSearch();
  const outcome = await askSearch({ query });
  if (!outcome || query !== search.value.trim()) return;
  const found = outcome.answer ?? [];
  refill(matches, found.map(pickableRow), search);
  find("#search-note").textContent =
    outcome.error ?? (found.length ? `${counted(found.length, "track")}. Enter picks the first.` : "Nothing matches.");
  return found[0];
}

function closeSearch() {
  search.value = find("#search-note").textContent = "";
  refill(matches, [], search);
}

search.oninput = debounced(() => search.form.ariaBusy || showMatches());
search.form.onsubmit = async (event) => {
  event.preventDefault();
  // The pause after the last keystroke must not start a search that overtakes this one.
  search.form.ariaBusy = "true";
  const first = await showMatches();
  search.form.ariaBusy = null;
  if (!first) return search.oninput();
  setSeed(first.track, true);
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

find("#intent").onchange = (event) => choose({ intent: event.target.value });
find("#discovery").oninput = (event) => choose({ discovery: Number(event.target.value) });
find("#length").onchange = (event) => choose({ length: Number(event.target.value) });
find("#modes").onchange = (event) => choose({ mode: event.target.value });
find("#language-form").onsubmit = async (event) => {
  event.preventDefault();
  try {
    setLanguage(await call("language", { name: find("#language").value }), true);
    find("#language").value = find("#language-note").textContent = "";
  } catch (error) {
    find("#language-note").textContent = error.message;
  }
};

function setLanguage(code, wanted) {
  const others = state.languages.filter((other) => other !== code);
  choose({ languages: wanted ? [...others, code] : others });
}

function languageChip(code) {
  const onchange = (event) => setLanguage(code, event.target.checked);
  const box = element("input", { type: "checkbox", checked: state.languages.includes(code), onchange });
  return element("label", {}, box, languageName(code));
}

function seedRow({ track, liked }) {
  const button = (sign, title, ariaLabel, onclick) =>
    element("button", { type: "button", className: "round", title, ariaLabel, onclick }, sign);
  const verb = liked ? "Dislike" : "Like";
  return element("li", { className: liked ? "liked" : "disliked" },
    button(liked ? "+" : "−", `${verb} instead`, `${verb} ${titleOf(track)} instead`, () => setSeed(track, !liked)),
    naming(track, !liked && element("span", { className: "badge" }, "disliked")),
    button("×", "Remove", `Remove ${titleOf(track)}`, () => removeSeed(track)));
}

export function showControls(catalogue) {
  for (const code of [...catalogue.languages, ...state.languages]) offered.add(code);
  refill(find("#languages"), [...offered].map(languageChip));
  refill(find("#seeds"), state.seeds.map(seedRow), search);
  find("#no-seeds").hidden = state.seeds.length > 0;
  find("#intent").value = state.intent;
  find("#intent-note").textContent = INTENTS[state.intent];
  find("#discovery").value = state.discovery;
  find("#dial").textContent = state.discovery.toFixed(2);
  find("#length").value = state.length;
  find(`#modes [value=${state.mode}]`).checked = true;
}
