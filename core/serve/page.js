"use strict";

const $ = (id) => document.getElementById(id);
const shownLabels = 8;
let model;
let latest = 0;

async function call(path, body) {
  const token = $("token").value.trim();
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
  });
  const reply = await response.json();
  if (response.status === 401) {
    $("token-row").hidden = false;
    throw new Error(token ? "That is not the server's token." : "This server needs its token.");
  }
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

async function describe() {
  model ??= await call("v1/model");
  $("task").textContent = `${model.description} ${model.labels.length} labels, ${model.support} support sentences.`;
  $("text2-row").hidden = !model.pair;
}

// append takes a string as text, never as markup.
function addRow(table, kind, ...cells) {
  const row = table.insertRow();
  row.className = kind;
  for (const cell of cells) row.insertCell().append(cell);
}

function show(p) {
  $("unreadable").hidden = !p.unreadable;
  $("answer").hidden = Boolean(p.unreadable);
  if (p.unreadable) return;
  $("label").textContent = p.value === undefined ? p.label : `${p.label} (${p.value.toPrecision(3)})`;
  $("cut").hidden = !p.truncated;
  $("probabilities").replaceChildren();
  for (const [label, value] of Object.entries(p.probabilities ?? {}).sort((a, b) => b[1] - a[1]).slice(0, shownLabels)) {
    addRow($("probabilities"), "", `${(100 * value).toFixed(1)}%`, label, Object.assign(document.createElement("progress"), { value }));
  }
  const e = p.explanation;
  const sign = e.toward && e.toward !== p.label ? -1 : 1;
  const share = (value, label, text, kind) =>
    addRow($("why"), kind ?? (sign * value < 0 ? "against" : "for"), `${sign * value < 0 ? "−" : "+"}${Math.abs(value).toFixed(3)}`, label, text);
  $("why").replaceChildren();
  for (const s of e.support) share(s.share, s.label ?? "", s.text2 ? `${s.text} | ${s.text2}` : s.text);
  share(e.rest, "", "The other sentences");
  share(e.bias, "", "The bias");
  share(e.decision, "", "In all", "sum");
}

// attempt shows only the outcome of the latest work, however the replies are ordered.
async function attempt(work) {
  const mine = ++latest;
  try {
    const prediction = await work();
    if (mine !== latest) return;
    $("error").hidden = true;
    if (prediction) show(prediction);
  } catch (error) {
    if (mine !== latest) return;
    Object.assign($("error"), { textContent: error.message, hidden: false });
    $("answer").hidden = true;
    $("unreadable").hidden = true;
  }
}

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(async () => {
    await describe();
    return (await call("v1/predict", { text: $("text").value, text2: $("text2").value, explain: 8 })).predictions[0];
  });
});
$("form").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.target.tagName === "TEXTAREA") {
    event.preventDefault();
    $("form").requestSubmit();
  }
});
attempt(describe);
