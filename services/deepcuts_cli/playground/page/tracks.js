// One track as a row of a list.

import { element } from "./elements.js";
import { languageName, titleOf } from "./names.js";
import { setSeed } from "./state.js";

const figure = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;

export function naming(track, ...badges) {
  const credit = element("bdi", {}, [track.artist, track.year].filter(Boolean).join(" ·\u00a0"));
  return element("div", { className: "naming" },
    element("bdi", { className: "title" }, titleOf(track)),
    element("div", { className: "quiet credit" }, credit, ...badges));
}

export function pickableRow(entry) {
  return element("li", {}, naming(entry.track, languageBadge(entry)), seedButtons(entry.track));
}

export function scoredRow(entry, best, open) {
  const shared = element("span", { className: "badge shared", hidden: true }, "in both");
  const bar = element("span", { className: "bar" });
  bar.style.setProperty("--share", best > 0 ? Math.max(entry.score / best, 0) : 0);
  const score = element("div", { className: "score" },
    element("span", { className: "unseen" }, "Score "), entry.filler ? "popular" : figure(entry.score), bar);
  return element("li", {},
    naming(entry.track, languageBadge(entry), shared), score, seedButtons(entry.track), reasons(entry.reasons, open));
}

function languageBadge({ track, predicted_language: predicted, language_confidence: confidence }) {
  if (predicted) {
    const title = `${Math.round(confidence * 100)}% confident`;
    return element("span", { className: "badge predicted", title }, `${languageName(predicted)}, predicted`);
  }
  return track.language && element("span", { className: "badge", title: "A given label" }, languageName(track.language));
}

function seedButtons(track) {
  const button = (sign, verb, liked) =>
    element("button", {
      type: "button",
      className: `round ${liked ? "like" : "dislike"}`,
      title: verb,
      ariaLabel: `${verb} ${titleOf(track)}`,
      onclick: () => setSeed({ track, liked }),
    }, sign);
  return element("div", { className: "buttons" }, button("+", "Pick", true), button("−", "Dislike", false));
}

function reasons(all, open) {
  if (!all.length) return null;
  // A shared tag or seed says more than popularity does, even when it counts for less.
  const first = all.find((reason) => reason.contribution > 0 && (reason.label || reason.seed_track_id)) ?? all[0];
  const rows = all.map(({ text, contribution }) =>
    element("li", { className: "spread" }, element("span", {}, text),
      element("span", { className: "part" }, `${contribution < 0 ? "−" : "+"}${figure(Math.abs(contribution))}`)));
  const summary = element("summary", {},
    element("span", { className: "when-closed" }, first.text),
    element("span", { className: "when-open" }, "What the score is made of"));
  return element("details", { className: "quiet", open }, summary, element("ul", {}, ...rows));
}
