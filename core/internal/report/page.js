"use strict";

// A packed run is gzipped markup that was escaped when the page was written.
async function unpack(run) {
  const packed = run.dataset.packed;
  if (!packed) return;
  delete run.dataset.packed;
  const bytes = Uint8Array.from(atob(packed), (c) => c.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  run.insertAdjacentHTML("beforeend", await new Response(stream).text());
}

async function follow(hash) {
  const run = document.getElementById(hash.slice(1));
  if (!(run instanceof HTMLDetailsElement)) return;
  run.hidden = false;
  await unpack(run);
  run.open = true;
  run.scrollIntoView();
}

function filter(input) {
  const words = input.value.toLowerCase().split(/\s+/);
  for (const item of input.parentElement.querySelectorAll(input.dataset.filter)) {
    const text = (item.querySelector("summary") ?? item).textContent.toLowerCase();
    item.hidden = !words.every((word) => text.includes(word));
  }
}

function sort(header) {
  const body = header.closest("table").tBodies[0];
  const numeric = header.classList.contains("n");
  const before = header.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const rows = Array.from(body.rows, (row) => {
    const text = row.cells[header.cellIndex].textContent;
    return { row, text, value: parseFloat(text.replace("<", "")) };
  });
  const order = (a, b) => (numeric ? a.value - b.value : a.text.localeCompare(b.text));
  rows.sort((a, b) => (a.text === "") - (b.text === "") || (descending ? order(b, a) : order(a, b)) || 0);
  body.append(...rows.map(({ row }) => row));
}

function save(figure) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(figure.querySelector("svg"))], { type: "image/svg+xml" }));
  link.download = figure.dataset.name + ".svg";
  link.click();
  URL.revokeObjectURL(link.href);
}

addEventListener("toggle", (event) => event.target.open && unpack(event.target), true);
addEventListener("input", (event) => filter(event.target));
addEventListener("click", ({ target }) => {
  if (target.matches("th")) sort(target);
  if (target.matches("button.save")) save(target.closest("figure"));
  if (target.matches("a[href^='#']")) follow(target.hash);
});
follow(location.hash);
