// Seeds, the intent, the dial and the languages.

import { call } from "./calls.js";
import { element, find, refill } from "./elements.js";
import { languageName, seedName } from "./names.js";
import { choose, removeSeed, setSeed, state } from "./state.js";
import { naming } from "./tracks.js";

const offered = new Set();
const INTENTS = {
  "": "Similar for one seed, and a mix for several.",
  similar: "What is like these?",
  mix: "What belongs with these?",
  next: "What should play now? The last liked seed is playing, and a dislike is a skip.",
};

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

function seedRow(seed) {
  const { track, text, liked } = seed, name = seedName(seed), verb = liked ? "Dislike" : "Like";
  const button = (sign, title, ariaLabel, onclick) =>
    element("button", { type: "button", className: "round", title, ariaLabel, onclick }, sign);
  const badge = (label) => element("span", { className: "badge" }, label);
  return element("li", { className: liked ? "liked" : "disliked" },
    track && button(liked ? "+" : "−", `${verb} instead`, `${verb} ${name} instead`, () => setSeed({ track, liked: !liked })),
    track ? naming(track, !liked && badge("disliked")) : naming({ title: text }, badge("mood or title")),
    button("×", "Remove", `Remove ${name}`, () => removeSeed(seed)));
}

export function showControls(catalogue) {
  for (const code of [...catalogue.languages, ...state.languages]) offered.add(code);
  refill(find("#languages"), [...offered].map(languageChip));
  refill(find("#seeds"), state.seeds.map(seedRow), find("#search"));
  find("#no-seeds").hidden = state.seeds.length > 0;
  find("#intent").value = state.intent;
  find("#intent-note").textContent = INTENTS[state.intent];
  find("#discovery").value = state.discovery;
  find("#dial").textContent = state.discovery.toFixed(2);
  find("#length").value = state.length;
  find(`#modes [value=${state.mode}]`).checked = true;
}
