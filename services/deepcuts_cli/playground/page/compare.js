// Two algorithms side by side, and the ways to take a list with you.

import { latest } from "./calls.js";
import { counted, element, find, refill, setText } from "./elements.js";
import { ALGORITHMS, CONTENDERS } from "./names.js";
import { choices, choose, state } from "./state.js";
import { scoredRow } from "./tracks.js";

const PAPER = "The paper’s walk over tags. It has no intent or dial, and a dislike only hides that track.";
const ABOUT = {
  blend: "Learned from listening and tags. A score is a chance, times the discovery factor.",
  "tag-cosine": "Alike in tags, genres and artists. A score is a cosine, times the discovery factor.",
  embedding: "Nearest by embedding. A score is a cosine, times the discovery factor.",
  "tf-idf": PAPER,
  tf: PAPER,
};

class Column {
  ask = latest("recommend");
  entries = [];

  constructor(side) {
    this.card = find("#column").content.firstElementChild.cloneNode(true);
    this.card.ariaLabel = `${side} list`;
    this.select = find("select", this.card);
    this.select.ariaLabel = `${side} algorithm`;
    this.select.append(...ALGORITHMS.map((name) => new Option(CONTENDERS[name], name)));
    this.select.onchange = () => choose({ algorithms: columns.map((column) => column.select.value) });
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
    this.card.ariaBusy = "true";
    const outcome = await this.ask({ ...choices(), algorithm });
    if (!outcome) return;
    const entries = outcome.answer?.recommendations ?? [];
    if (JSON.stringify(entries) !== JSON.stringify(this.entries)) this.draw(entries);
    Object.assign(this, { algorithm, entries, answer: outcome.answer });
    setText(".problem", outcome.error ?? outcome.answer.remark, this.card);
    for (const button of this.buttons) button.disabled = !outcome.answer;
    this.card.ariaBusy = "false";
  }

  // The catalogue can change while someone reads a track's reasons, so those stay open.
  draw(entries) {
    const list = find("ol", this.card), best = Math.max(...entries.map((entry) => entry.score));
    const open = this.entries.filter((_, row) => find("[open]", list.children[row])).map((entry) => entry.track.track_id);
    refill(list, entries.map((entry) => scoredRow(entry, best, open.includes(entry.track.track_id))));
  }

  download(format) {
    const href = URL.createObjectURL(new Blob([this.answer[format]]));
    element("a", { href, download: `deepcuts-${this.algorithm}.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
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

const columns = ["First", "Second"].map((side) => new Column(side));

export async function showComparison({ trained, embedded }) {
  const untrained = embedded ? "embedding" : "tag-cosine";
  const algorithms = state.algorithms ?? [trained ? "blend" : untrained, "tf-idf"];
  await Promise.all(columns.map((column, place) => column.show(algorithms[place], trained)));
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
