// The page sends one text to /v1/predict, and shows its label, the probabilities and the explanation.
"use strict";

const shownLabels = 8;
const shownSentences = 6;
const shownWords = 3;

// model is the reply of /v1/model, once it has been fetched.
let model;
// latestRequest counts the requests, so that a slow reply cannot replace a later one.
let latestRequest = 0;

function element(id) {
  return document.getElementById(id);
}

// callAPI posts the body if there is one, and returns the reply. It throws an error whose message is for the user.
async function callAPI(path, body) {
  const token = element("token").value.trim();
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
  });
  const reply = await response.json();
  if (response.status === 401) {
    element("token-row").hidden = false;
    throw new Error(token ? "That is not the server's token." : "This server needs its token.");
  }
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

async function loadModel() {
  model ??= await callAPI("v1/model");
  const counts = `${model.labels.length} labels, ${model.support} support sentences.`;
  element("task").textContent = `${model.description} ${counts}`;
  element("text2-row").hidden = !model.pair;
}

async function classify() {
  await loadModel(); // The first try fails if the server needs a token.
  const request = {
    text: element("text").value,
    text2: element("text2").value,
    explain: shownSentences,
    words: shownWords,
  };
  const reply = await callAPI("v1/predict", request);
  return reply.predictions[0];
}

// addRow takes strings and elements. It never reads a string as markup, so it is safe for any text.
function addRow(table, className, ...cells) {
  const row = table.insertRow();
  row.className = className;
  for (const cell of cells) row.insertCell().append(cell);
}

function showPrediction(prediction) {
  const unreadable = Boolean(prediction.unreadable);
  element("unreadable").hidden = !unreadable;
  element("answer").hidden = unreadable;
  if (unreadable) return;

  const { label, value } = prediction;
  element("label").textContent = value === undefined ? label : `${label} (${value.toPrecision(3)})`;
  element("cut").hidden = !prediction.truncated;
  showConfidence(prediction.confidence);
  showProbabilities(prediction.probabilities ?? {});
  showWords(prediction.explanation.words ?? []);
  showExplanation(prediction.explanation, label);
}

function showConfidence(confidence) {
  element("confidence").hidden = confidence === undefined;
  if (confidence === undefined) return;
  const sources = {
    "true labels": `calibrated on ${model.calibration.rows} true labels`,
    judge: "calibrated on a judge's answers, and on no true label",
    none: "a rough guess, since no labels have calibrated it",
  };
  element("confidence").textContent = `Confidence: ${(100 * confidence).toFixed(0)}%, ${sources[model.calibration.source]}.`;
}

function showWords(words) {
  element("words").hidden = words.length === 0;
  element("words").textContent = `The words that did most for it: ${words.map(({ word }) => word).join(", ")}.`;
}

function showProbabilities(probabilities) {
  const table = element("probabilities");
  table.replaceChildren();
  const likeliestFirst = Object.entries(probabilities).sort(([, a], [, b]) => b - a);
  for (const [label, probability] of likeliestFirst.slice(0, shownLabels)) {
    const bar = document.createElement("progress");
    bar.value = probability;
    addRow(table, "", `${(100 * probability).toFixed(1)}%`, label, bar);
  }
}

function showExplanation(explanation, predictedLabel) {
  const table = element("why");
  table.replaceChildren();

  // On the page, a positive share always speaks for the predicted label.
  const sign = explanation.toward && explanation.toward !== predictedLabel ? -1 : 1;
  function addShare(share, label, text) {
    const className = sign * share < 0 ? "against" : "for";
    addRow(table, className, formatShare(sign * share), label, text);
  }

  for (const sentence of explanation.support) {
    const text = sentence.text2 ? `${sentence.text} | ${sentence.text2}` : sentence.text;
    addShare(sentence.share, sentence.label ?? "", text);
  }
  const anchors = explanation.anchors ?? 0;
  if (anchors !== 0) addShare(anchors, "", "The labels' own names and descriptions");
  addShare(explanation.rest - anchors, "", "The other sentences");
  addShare(explanation.bias, "", "The same for every text");
  addRow(table, "sum", formatShare(sign * explanation.decision), "", "In all");
}

function formatShare(share) {
  return (share < 0 ? "−" : "+") + Math.abs(share).toFixed(3);
}

function showError(error) {
  element("error").textContent = error.message;
  element("error").hidden = false;
  element("answer").hidden = true;
  element("unreadable").hidden = true;
}

// runRequest calls send, and shows any prediction or error that comes of it, unless a later request has begun.
async function runRequest(send) {
  latestRequest++;
  const thisRequest = latestRequest;
  try {
    const prediction = await send();
    if (thisRequest !== latestRequest) return;
    element("error").hidden = true;
    if (prediction) showPrediction(prediction);
  } catch (error) {
    if (thisRequest === latestRequest) showError(error);
  }
}

element("form").addEventListener("submit", (event) => {
  event.preventDefault();
  runRequest(classify);
});

// Enter submits the form, and Shift+Enter begins a new line. An Enter that ends an input method's word does neither.
element("form").addEventListener("keydown", (event) => {
  const plainEnter = event.key === "Enter" && !event.shiftKey && !event.isComposing;
  if (plainEnter && event.target.tagName === "TEXTAREA") {
    event.preventDefault();
    element("form").requestSubmit();
  }
});

runRequest(loadModel);
