// The choices as the part of the address after #, which a browser sends to no server.

import { ALGORITHMS } from "./names.js";

const DEFAULTS = { intent: "", discovery: 0.5, length: 10, mode: "compare" };
const ALLOWED = { intent: ["similar", "mix", "next"], length: [10, 20, 50, 100], mode: ["blind"] };

// Anyone can write a link, so a value that the page does not offer is passed over.
export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1)), seeds = [];
  for (const [name, value] of fields) {
    if (name === "text" && value.trim()) seeds.push({ text: value, liked: true });
    if (["like", "dislike"].includes(name) && value) seeds.push({ track: { track_id: value }, liked: name === "like" });
    if (["title", "artist"].includes(name) && seeds.at(-1)?.track) seeds.at(-1).track[name] = value;
  }
  const algorithms = fields.getAll("algorithm").filter((name) => ALGORITHMS.includes(name));
  const discovery = Number.parseFloat(fields.get("discovery"));
  const read = {
    seeds,
    languages: [...new Set(fields.getAll("language"))].filter(Boolean),
    algorithms: algorithms.length === 2 ? algorithms : null,
    discovery: discovery >= 0 && discovery <= 1 ? discovery : DEFAULTS.discovery,
  };
  for (const name in ALLOWED) read[name] = ALLOWED[name].find((value) => String(value) === fields.get(name)) ?? DEFAULTS[name];
  return read;
}

export function writeAddress(state) {
  const fields = new URLSearchParams([
    ...state.seeds.flatMap(({ text, track, liked }) =>
      track ? [[liked ? "like" : "dislike", track.track_id], ["title", track.title], ["artist", track.artist]] : [["text", text]]),
    ...state.languages.map((code) => ["language", code]),
    ...(state.algorithms ?? []).map((name) => ["algorithm", name]),
    ...Object.keys(DEFAULTS).filter((name) => state[name] !== DEFAULTS[name]).map((name) => [name, state[name]]),
  ]).toString();
  history.replaceState(null, "", location.pathname + (fields && `#${fields}`));
}
