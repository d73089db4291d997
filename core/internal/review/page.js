// The page shows one text at a time. Every request returns the whole state of the review, which render() then shows.
"use strict";

// The keys 1 to 9 each answer with a label.
const labelKeys = 9;

// state is the server's latest reply.
let state;
// busy is true while a request is under way. Keys are then ignored, so that none answers a text that is yet to be seen.
let busy = false;

function element(id) {
  return document.getElementById(id);
}

function percent(share, digits = 0) {
  return `${(100 * share).toFixed(digits)}%`;
}

// callAPI posts the body if there is one, and returns the reply. It throws an error whose message is for the user.
async function callAPI(path, body) {
  const token = element("token").value.trim();
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("langkern review is not running. Your earlier answers are saved. Start it again, and reload.");
  });
  element("token-form").hidden = response.status !== 401;
  if (response.status === 401) throw new Error(token ? "That is not the server's token." : "This server needs its token.");
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

async function send(path, body) {
  if (busy) return;
  busy = true;
  try {
    state = await callAPI(path, body);
    element("error").hidden = true;
    render();
  } catch (error) {
    element("error").textContent = error.message;
    element("error").hidden = false;
  } finally {
    busy = false;
  }
}

// An empty label skips the text.
function answer(label) {
  if (state?.row && label !== undefined) send("v1/answer", { id: state.row.id, label });
}

function undo() {
  if (state?.last) send("v1/undo", { id: state.last.id });
}

// shownLabels keeps each label on one key if they all fit. Otherwise it has the likeliest that match the search.
function shownLabels() {
  if (!state?.row) return [];
  if (state.labels.length <= labelKeys) return state.labels;
  const plain = (text) => text.toLowerCase().replaceAll("_", " ").trim();
  const wanted = plain(element("search").value.replace(/^\//, "")); // The key that opens the box may land in it.
  const matches = state.row.guesses.filter((label) => plain(label).includes(wanted));
  const exactFirst = matches.toSorted((a, b) => (plain(b) === wanted) - (plain(a) === wanted));
  return exactFirst.slice(0, labelKeys);
}

// All that comes from the server is set as text, and is never read as markup.
function render() {
  element("task").textContent = state.description;
  element("question").hidden = !state.row;
  element("done").hidden = Boolean(state.row);
  element("search-form").hidden = state.labels.length <= labelKeys;
  element("search").value = "";
  element("search").blur();
  if (state.row) {
    element("text").textContent = state.row.text;
    element("text2").textContent = state.row.text2;
    element("texts").scrollTop = 0;
    renderLabels();
  }
  renderStatus();
}

function renderLabels() {
  const focused = [...element("labels").children].indexOf(document.activeElement);
  const buttons = shownLabels().map(labelButton);
  element("labels").replaceChildren(...buttons);
  buttons[focused]?.focus();
}

function labelButton(label, index) {
  const button = document.createElement("button");
  const key = document.createElement("kbd");
  key.textContent = index + 1;
  button.ariaKeyShortcuts = key.textContent;
  button.append(key, ` ${label}`);
  if (label === state.row.guesses[0]) {
    const note = document.createElement("small");
    note.textContent = ` its guess, ${percent(state.row.confidence)}`;
    button.append(note);
    button.className = "guess";
  }
  button.addEventListener("click", () => answer(label));
  return button;
}

function renderStatus() {
  const { last, estimate, trend } = state;
  element("status").hidden = false;
  element("skip").disabled = !state.row;
  element("undo").disabled = !last;
  element("last").textContent = last ? `${last.label || "Skipped"}: ${last.text}` : "";
  element("count").textContent = `${state.answered} answered, ${state.skipped} skipped`;
  element("estimate").textContent =
    estimate === null ? "" : `The model expects to get ${percent(estimate)} of the other texts right.`;
  element("trend").textContent = estimate === null ? "" : describeTrend(trend);
  element("trend").className = trend?.settled ? "settled" : "";
  element("command").textContent = state.command;
}

function describeTrend(trend) {
  if (!trend) return "After some more answers, this line will say whether they still help.";
  const change = `Your last ${trend.labels} answers changed the labels of ${percent(trend.changed, 1)} of them.`;
  return `${change} ${trend.settled ? "More answers are unlikely to help much." : "More answers should still help."}`;
}

document.addEventListener("keydown", (event) => {
  if (event.target.tagName === "INPUT") {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (/^[1-9]$/.test(key)) answer(shownLabels()[Number(key) - 1]);
  if (key === "s") answer("");
  if (key === "u") undo();
  if (key === "/") {
    event.preventDefault();
    element("search").focus();
  }
});

element("skip").addEventListener("click", () => answer(""));
element("undo").addEventListener("click", undo);
element("search").addEventListener("input", renderLabels);

// Enter in the search box answers with the first label that matches.
element("search-form").addEventListener("submit", (event) => {
  event.preventDefault();
  if (element("search").value.trim()) answer(shownLabels()[0]);
});
element("token-form").addEventListener("submit", (event) => {
  event.preventDefault();
  element("token").blur();
  send("v1/review");
});

send("v1/review");
