// What the person has chosen. It lasts as long as the tab, so a reload loses nothing.

import { announce } from "./elements.js";
import { titleOf } from "./names.js";

export const state = {
  seeds: [],
  languages: [],
  intent: "",
  discovery: 0.5,
  length: 10,
  mode: "compare",
  algorithms: null,
  ...JSON.parse(sessionStorage.getItem("choices")),
};

export function choose(changes) {
  sessionStorage.setItem("choices", JSON.stringify(Object.assign(state, changes)));
  document.dispatchEvent(new Event("chosen"));
}

export function setSeed(track, liked) {
  const seeds = [...state.seeds];
  const place = seeds.findIndex((seed) => seed.track.track_id === track.track_id);
  seeds[place < 0 ? seeds.length : place] = { track, liked };
  choose({ seeds });
  announce(`${liked ? "Picked" : "Disliked"} ${titleOf(track)}.`);
}

export function removeSeed(track) {
  choose({ seeds: state.seeds.filter((seed) => seed.track.track_id !== track.track_id) });
  announce(`Removed ${titleOf(track)}.`);
}

// The choices as the server takes them.
export function choices() {
  const ids = (liked) => state.seeds.filter((seed) => seed.liked === liked).map((seed) => seed.track.track_id);
  const { languages, intent, discovery, length } = state;
  return { liked: ids(true), disliked: ids(false), languages, intent, discovery, length };
}
