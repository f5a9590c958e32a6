// Keeps the page up to date while it is in view, and says so when it cannot.

import { ask, hasToken, setToken } from "./api.js";
import { showHistory } from "./charts.js";
import { $, whole } from "./dom.js";
import { showPlaces } from "./map.js";
import "./sentence.js";
import { showChanges } from "./users.js";

const SLOW_MS = 5000;

const faults = new Map(); // By path.

function showStatus(status) {
  const { namespace, model, rule } = status;
  $("#deployment").textContent = `Namespace ${namespace}${model ? ` · model ${model} · ${rule} rule` : ""}`;
  for (const total of ["users", "undecided", "tweets", "events"]) {
    $(`#${total}`).textContent = whole(status[total]);
  }
  showHistory(status);
  showPlaces(status);
}

function showState() {
  const [fault] = faults.values();
  const locked = !$("#unlock").hidden;
  const state = locked ? "Locked" : fault ? "Interrupted" : "Live";
  const line = fault && !locked ? `${fault} The figures below are the last known; still trying.` : "";
  document.body.dataset.state = state;
  // Screen readers would announce the same words again.
  if ($("#state").textContent !== state) $("#state").textContent = state;
  if ($("#fault").textContent !== line) $("#fault").textContent = line;
  $("#fault").hidden = !line;
}

function lock() {
  if (hasToken()) $("#unlock-note").textContent = "The worker refused that token.";
  $("#unlock").hidden = false;
  $("#token").focus();
}

async function refresh(path, show) {
  const slow = setTimeout(() => {
    if (!faults.has(path)) faults.set(path, "The worker is slow to answer.");
    showState();
  }, SLOW_MS);
  try {
    show(await ask(path));
    faults.delete(path);
  } catch (fault) {
    if (fault.status === 401) lock();
    else faults.set(path, fault.message);
  }
  clearTimeout(slow);
  showState();
}

async function poll(path, show, pause) {
  for (;;) {
    if (!document.hidden && $("#unlock").hidden) await refresh(path, show);
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

$("#unlock").onsubmit = (event) => {
  event.preventDefault();
  setToken($("#token").value);
  $("#unlock").reset();
  $("#unlock").hidden = true;
};

poll("status", showStatus, 1000);
poll("latest", showChanges, 2000);
