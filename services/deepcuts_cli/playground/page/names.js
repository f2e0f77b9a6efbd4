// What things are called on the page.

export const CONTENDERS = {
  blend: "Blend",
  "tag-cosine": "Tag cosine",
  embedding: "Embedding",
  "tf-idf": "TF-IDF traversal",
  tf: "TF traversal",
  random: "Random",
};

export const ALGORITHMS = Object.keys(CONTENDERS).filter((name) => name !== "random");

const languages = new Intl.DisplayNames("en", { type: "language" });

export function languageName(code) {
  try {
    return code === "zxx" ? "Instrumental" : languages.of(code);
  } catch {
    return code;
  }
}

export const titleOf = (track) => track.title || track.track_id;
export const seedName = (seed) => seed.text ?? titleOf(seed.track);
