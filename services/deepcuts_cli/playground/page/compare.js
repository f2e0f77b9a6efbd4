// Two algorithms side by side, and the ways to take a list with you.

import { call, latest } from "./calls.js";
import { counted, element, find, refill } from "./elements.js";
import { CONTENDERS, titleOf } from "./names.js";
import { choices, choose, state } from "./state.js";
import { scoredRow } from "./tracks.js";

const PAPER = "The paper’s walk over tags. It has no intent or dial, and a dislike only hides that track.";
const ABOUT = {
  blend: "Learned from listening and tags. A score is a chance, times the discovery factor.",
  "tag-cosine": "Alike in tags, genres and artists. A score is a cosine, times the discovery factor.",
  "tf-idf": PAPER,
  tf: PAPER,
};

class Column {
  ask = latest("recommend");
  entries = [];

  constructor(side, place) {
    this.card = find("#column").content.firstElementChild.cloneNode(true);
    this.card.ariaLabel = `${side} list`;
    this.problem = find(".problem", this.card);
    this.select = find("select", this.card);
    this.select.ariaLabel = `${side} algorithm`;
    this.select.append(...Object.keys(ABOUT).map((name) => new Option(CONTENDERS[name], name)));
    this.select.onchange = () => choose({ algorithms: state.algorithms.with(place, this.select.value) });
    this.buttons = this.card.querySelectorAll("button");
    for (const button of this.buttons) {
      const { format, code } = button.dataset;
      button.onclick = () => (format ? this.download(format) : copy(button.textContent, this.answer[code]));
    }
    find("#compare").append(this.card);
  }

  async show(algorithm, trained) {
    this.select.value = algorithm;
    find("[value=blend]", this.select).text = trained ? CONTENDERS.blend : "Blend (not trained)";
    find(".about", this.card).textContent = ABOUT[algorithm];
    const fields = { ...choices(), algorithm };
    this.card.ariaBusy = "true";
    const outcome = await this.ask(fields);
    if (!outcome) return;
    Object.assign(this, { fields, answer: outcome.answer, entries: outcome.answer?.recommendations ?? [] });
    const best = Math.max(...this.entries.map((entry) => entry.score));
    refill(find("ol", this.card), this.entries.map((entry) => scoredRow(entry, best)));
    this.problem.textContent = outcome.error ?? remark(outcome.answer);
    for (const button of this.buttons) button.disabled = !outcome.answer;
    this.card.ariaBusy = "false";
  }

  async download(format) {
    try {
      const href = URL.createObjectURL(new Blob([await call("playlist", { ...this.fields, format })]));
      element("a", { href, download: `deepcuts-${this.fields.algorithm}.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      this.problem.textContent = error.message;
    }
  }
}

function remark({ recommendations, unknown_seeds: unknown }) {
  const gone = state.seeds.filter(({ track }) => unknown.some((seed) => seed.track_id === track.track_id));
  if (gone.length) return `No longer in the catalogue: ${gone.map(({ track }) => titleOf(track)).join(", ")}.`;
  return recommendations.length ? "" : "No track goes with these seeds and languages.";
}

async function copy(kind, code) {
  const dialog = find("#code"), note = find("[role=status]", dialog);
  find("h2", dialog).textContent = `This request in ${kind}`;
  find("pre", dialog).textContent = code;
  note.textContent = "";
  dialog.showModal();
  try {
    await navigator.clipboard.writeText(code);
    note.textContent = "Copied to the clipboard.";
  } catch {
    getSelection().selectAllChildren(find("pre", dialog));
    note.textContent = "The browser refused the clipboard. The code is selected for you to copy.";
  }
}

const columns = ["First", "Second"].map((side, place) => new Column(side, place));

export async function showComparison({ trained }) {
  state.algorithms ??= [trained ? "blend" : "tag-cosine", "tf-idf"];
  await Promise.all(columns.map((column, place) => column.show(state.algorithms[place], trained)));
  const [first, second] = columns.map((column) => column.entries.map((entry) => entry.track.track_id));
  const shared = first.filter((id) => second.includes(id));
  for (const { card, entries } of columns) {
    card.querySelectorAll(".shared").forEach((badge, row) => {
      badge.hidden = !shared.includes(entries[row].track.track_id);
    });
  }
  if (!find("#compare").hidden) {
    find("#summary").textContent = `${first.length} and ${counted(second.length, "track")}, ${shared.length} in both`;
  }
}
