// The blind test. The server names the lists only in its answer to the vote.

import { call, latest } from "./calls.js";
import { counted, element, find, setText } from "./elements.js";
import { CONTENDERS } from "./names.js";
import { choices } from "./state.js";
import { naming } from "./tracks.js";

const askRound = latest("round"), askTally = latest("tally");
const question = find("#question"), next = find("#next");
const ballots = document.querySelectorAll("#ballot [value]");
const percent = (share) => `${Math.round(share * 100)}%`;
const QUESTIONS = {
  similar: "Which is more like your seeds?",
  mix: "Which goes better with your seeds?",
  next: "Which would you rather hear next?",
};
let round = null, dealt = false;

function setStage(open, heading) {
  question.textContent = heading;
  for (const button of ballots) button.hidden = button.disabled = !open;
  next.hidden = open || !dealt;
}

export const retryRound = () => dealt || showRound();

export async function showRound() {
  round = null;
  // A click before the lists arrive would be lost.
  for (const button of ballots) button.disabled = true;
  find("#blind").ariaBusy = "true";
  const { intent } = choices();
  const outcome = await askRound(choices());
  if (!outcome) return;
  round = outcome.answer?.round;
  dealt = Boolean(round);
  setText("#blind .problem", outcome.error ?? "");
  for (const side of "ab") {
    const card = find(`#list-${side}`), tracks = outcome.answer?.[side] ?? [];
    card.hidden = !round;
    card.classList.remove("preferred");
    find("h2", card).textContent = `List ${side.toUpperCase()}`;
    find("ol", card).replaceChildren(...tracks.map((track) => element("li", {}, naming(track))));
  }
  setStage(Boolean(round), round ? QUESTIONS[intent] ?? QUESTIONS.next : "There is no pair to show.");
  find("#blind").ariaBusy = "false";
}

async function vote(preferred) {
  if (!round) return;
  const fields = { round, preferred };
  round = null;
  try {
    const names = await call("vote", fields);
    showTally();
    // A change of seeds may have dealt new lists meanwhile, and these are not their names.
    if (round) return;
    for (const side of "ab") {
      find(`#list-${side} h2`).append(`: ${CONTENDERS[names[side]]}`);
      find(`#list-${side}`).classList.toggle("preferred", side === preferred);
    }
    const [first, second] = (preferred === "b" ? [names.b, names.a] : [names.a, names.b]).map((name) => CONTENDERS[name]);
    setStage(false, preferred === "tie" ? `A tie between ${first} and ${second}.` : `You preferred ${first} to ${second}.`);
  } catch (error) {
    setText("#blind .problem", error.message);
    setStage(false, "The vote was not recorded.");
  }
  next.focus();
}

function tallyRow({ names, won, lost, tied, share, interval }) {
  const figures = [won, lost, tied, interval ? percent(share) : "–", interval?.map(percent).join("–") ?? "–"];
  return element("tr", {},
    element("th", { scope: "row" }, names.map((name) => CONTENDERS[name] ?? name).join(" against ")),
    ...figures.map((value) => element("td", {}, String(value))));
}

export async function showTally() {
  const outcome = await askTally();
  if (!outcome) return;
  const { votes = 0, contenders = [], pairs = [] } = outcome.answer ?? {};
  find("#tally p").textContent =
    outcome.error ?? (votes ? `${counted(votes, "vote")}. Ties are left out of the shares.` : "No votes yet.");
  find("#tally table").hidden = !votes;
  find("#contenders").replaceChildren(...contenders.map(tallyRow));
  find("#pairs").replaceChildren(...pairs.map(tallyRow));
}

// These buttons take each other's place, so the second half of a double click would be a vote.
const singleClick = (action) => (event) => event.detail > 1 || action();

for (const button of ballots) button.onclick = singleClick(() => vote(button.value));
next.onclick = singleClick(async () => {
  await showRound();
  question.focus({ preventScroll: true });
  if (find("#blind").getBoundingClientRect().top < 0) find("#blind").scrollIntoView();
});
