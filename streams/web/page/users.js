// The latest label changes, and one user's votes.

import { ask, newestOnly } from "./api.js";
import { $, counted, element, labelName, percent, quiet, showBars } from "./dom.js";

const clock = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const calendar = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });
const userName = (user) => element("bdi", { className: "user" }, user);

let shown;

export function showChanges({ changes }) {
  if (shown === JSON.stringify(changes)) return;
  shown = JSON.stringify(changes);
  const focused = $("#changes :focus")?.value;
  const buttons = changes.map(changeButton);
  $("#no-changes").hidden = changes.length > 0;
  $("#changes").replaceChildren(...buttons.map((button) => element("li", {}, button)));
  if (focused !== undefined) (buttons.find((one) => one.value === focused) ?? buttons[0])?.focus({ preventScroll: true });
}

function changeButton({ user, label, previous, confidence, tweets, time }) {
  const date = new Date(1000 * time);
  const when = (date.toDateString() === new Date().toDateString() ? clock : calendar).format(date);
  const before = previous ? [element("span", { className: "quiet" }, labelName(previous), " → ")] : [];
  const onclick = () => {
    $("#user").value = user;
    $("#lookup").scrollIntoView({ block: "nearest" });
    lookUp(user);
  };
  return element(
    "button",
    { type: "button", value: user, onclick },
    userName(user),
    element("span", { className: "label" }, ...before, labelName(label)),
    element("time", { className: "quiet", dateTime: date.toISOString() }, when),
    quiet(`${percent(confidence)} after ${counted(tweets, "tweet")}`),
  );
}

const fetchRecord = (id) => ask(`user?${new URLSearchParams({ id })}`);

// An id may begin or end with a space, but more often that space came with pasting.
async function findRecord(id) {
  try {
    return await fetchRecord(id);
  } catch (fault) {
    if (fault.status !== 404 || id === id.trim()) throw fault;
    return fetchRecord(id.trim() || id);
  }
}

function showRecord({ user, label, leading, confidence, tweets, seq, top }) {
  const verdict = label ? [labelName(label), " ", quiet(percent(confidence))] : ["Undecided"];
  if (!label && leading) verdict.push(" ", element("span", { className: "quiet" }, labelName(leading), " leads"));
  $("#user-note").replaceChildren(
    element("strong", {}, ...verdict),
    userName(user),
    quiet(`${counted(tweets, "tweet")} · ${counted(seq, "label event")}`),
  );
  showBars($("#votes"), top, percent, 1);
}

const lookUp = newestOnly(findRecord, showRecord, (fault) => {
  $("#user-note").replaceChildren(fault.message);
  $("#votes").hidden = true;
});

$("#find").onsubmit = (event) => {
  event.preventDefault();
  lookUp($("#user").value);
};
