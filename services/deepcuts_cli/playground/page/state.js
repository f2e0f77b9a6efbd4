// What the person has chosen. A seed is {track, liked}, or {text, liked} for a mood or a title.

import { readAddress } from "./address.js";
import { announce } from "./elements.js";
import { seedName } from "./names.js";

export const state = readAddress();

const same = (one, other) => one.text === other.text && one.track?.track_id === other.track?.track_id;

export function choose(changes) {
  Object.assign(state, changes);
  document.dispatchEvent(new Event("chosen"));
}

export function setSeed(seed) {
  const seeds = [...state.seeds];
  const place = seeds.findIndex((other) => same(seed, other));
  seeds[place < 0 ? seeds.length : place] = seed;
  choose({ seeds });
  announce(`${seed.liked ? "Picked" : "Disliked"} ${seedName(seed)}.`);
}

export function removeSeed(seed) {
  choose({ seeds: state.seeds.filter((other) => !same(seed, other)) });
  announce(`Removed ${seedName(seed)}.`);
}

// Takes a Map from seeds to the tracks that they are now, or to null. Says whether any seed changed.
export function renewSeeds(current) {
  const before = JSON.stringify(state.seeds);
  state.seeds = state.seeds
    .map((seed) => (current.has(seed) ? { ...seed, track: current.get(seed) } : seed))
    .filter((seed) => seed.track !== null)
    .filter((seed, place, all) => place === all.findIndex((other) => same(seed, other)));
  return before !== JSON.stringify(state.seeds);
}

// The choices as the server takes them.
export function choices() {
  const { seeds, languages, intent, discovery, length } = state;
  const ids = (liked) => seeds.filter((seed) => seed.track && seed.liked === liked).map((seed) => seed.track.track_id);
  const texts = seeds.flatMap((seed) => seed.text ?? []);
  return { liked: ids(true), disliked: ids(false), texts, languages, intent, discovery, length };
}
