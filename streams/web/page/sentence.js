// Trying a sentence, with the words that decided.

import { ask, newestOnly } from "./api.js";
import { $, element, labelName, percent, quiet, showBars } from "./dom.js";

const TYPING_PAUSE_MS = 300;
const FAINTEST = 0.12; // As a share of the strongest pull. Weaker words stay unmarked.

function marked(text, words) {
  const characters = Array.from(text); // The offsets count code points, and a string's indexes do not.
  const strongest = Math.max(...words.map(({ pull }) => Math.abs(pull)));
  const parts = [];
  let done = 0;
  for (const { word, start, end, pull } of words) {
    const strength = Math.abs(pull) / strongest || 0;
    if (strength < FAINTEST) continue;
    const className = pull > 0 ? "for" : "against";
    const mark = element("mark", { className, title: `${Math.abs(pull).toFixed(2)} ${className}` }, word);
    mark.style.setProperty("--strength", strength);
    parts.push(characters.slice(done, start).join(""), mark);
    done = end;
  }
  return [...parts, characters.slice(done).join("")];
}

function showNote(...parts) {
  $("#try-note").replaceChildren(...parts);
  $("#explanation").hidden = true;
}

function showPrediction({ predictions: [prediction] }, text) {
  if (!prediction) return showNote();
  const { label, confidence, region, region_confidence, scores, words } = prediction;
  if (!label) return showNote("No label: there is no Arabic here to judge by.");
  showNote(
    element("strong", {}, labelName(label), " ", quiet(percent(confidence))),
    region && region !== label ? quiet(`${region} ${percent(region_confidence)}`) : "",
  );
  $("#words").replaceChildren(...marked(text, words));
  showBars($("#scores"), scores, percent, 1);
  $("#explanation").hidden = false;
}

const classify = newestOnly(
  (text) => ask("classify", { texts: text.trim() ? [text] : [], explain: true, scores: true }),
  showPrediction,
  (fault) => showNote(fault.message),
);

let typing;

function classifyAfter(delay) {
  clearTimeout(typing);
  typing = setTimeout(() => classify($("#sentence").value.toWellFormed()), delay);
}

$("#sentence").oninput = () => classifyAfter(TYPING_PAUSE_MS);
$("#try").onsubmit = (event) => {
  event.preventDefault();
  classifyAfter(0);
};
for (const example of $("#examples").children) {
  example.onclick = () => {
    $("#sentence").value = example.textContent;
    classifyAfter(0);
  };
}
