"use strict";
const element = id => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const [file, target, pass] = ["file", "target", "pass"].map(element);
const panes = ["source", "ir", "c"].map(element);
let selected = "";

const listing = () => data.listings[file.selectedIndex][target.value];

// The lines were escaped when the page was made.
function fill(pane, rows) {
  pane.innerHTML = rows.map(([line, from], index) =>
    `<div class="line" data-from="${from}"><b>${index + 1}</b><code>${data.lines[line]}</code></div>`
  ).join("");
}

function mark(clicked) {
  const counts = panes.map(pane => {
    pane.querySelectorAll(".marked").forEach(line => line.classList.remove("marked"));
    const lines = [...pane.querySelectorAll(`.line[data-from="${selected || "none"}"]`)];
    lines.forEach(line => line.classList.add("marked"));
    // The last run of lines is the statement; earlier ones are what was moved out of it.
    const start = lines.findLast(line => !line.previousElementSibling?.matches(".marked"));
    if (start && pane !== clicked)
      pane.scrollTop = start.offsetTop - pane.clientHeight / 2;
    return lines.length;
  });
  if (selected)
    element("status").textContent =
      `Line ${selected.split(":")[1]}: ${counts[1]} in the IR, ${counts[2]} in the C`;
}

// A pass that changed nothing has no listing of its own.
function showPass() {
  const earlier = listing().passes.slice(0, pass.selectedIndex + 1);
  fill(element("ir"), earlier.findLast(([, rows]) => rows)[1]);
  mark();
}

function showTarget() {
  const wanted = pass.value || data.after, passes = listing().passes;
  pass.replaceChildren(...passes.map(([name, rows]) =>
    new Option(rows ? name : `${name} (no change)`, name)));
  pass.selectedIndex = Math.max(0, passes.findLastIndex(([name]) => name === wanted));
  document.querySelectorAll(".unit").forEach((unit, index) => {
    unit.hidden = index !== file.selectedIndex;
  });
  fill(element("c"), listing().c);
  showPass();
}

for (const pane of panes)
  pane.addEventListener("click", event => {
    selected = event.target.closest("[data-from]")?.dataset.from ?? selected;
    mark(pane);
  });

element("source").addEventListener("keydown", event => {
  const step = {ArrowUp: -1, ArrowDown: 1}[event.key];
  if (!step)
    return;
  event.preventDefault();
  const lines = [...document.querySelectorAll(".unit:not([hidden]) .line")];
  const next = lines[lines.findIndex(line => line.dataset.from === selected) + step];
  selected = next?.dataset.from ?? selected;
  mark(element("source"));
  next?.scrollIntoView({block: "nearest"});
});

element("notes").addEventListener("change", event => {
  document.body.classList.toggle("plain", !event.target.checked);
});
file.addEventListener("change", showTarget);
target.addEventListener("change", showTarget);
pass.addEventListener("change", showPass);

// A link may end in #line=25, and may add file=solver.f90 and target=offload.
const link = new URLSearchParams(location.hash.slice(1));
for (const choice of [file, target])
  if ([...choice.options].some(option => option.value === link.get(choice.id)))
    choice.value = link.get(choice.id);
const rows = document.querySelectorAll(".unit")[file.selectedIndex].querySelectorAll(".line");
selected = rows[Number(link.get("line")) - 1]?.dataset.from ?? "";
showTarget();
