// Draws a chart only when its view is shown, which keeps a file of a thousand topics quick.
"use strict";

const CHARTS = { timeline, hours };

const all = (selector) => [...document.querySelectorAll(selector)];

function draw(element) {
  loadPlotly();
  CHARTS[element.dataset.chart](element);
}

const drawShownCharts = () => all(".view:not([hidden]) .chart:empty").forEach(draw);

function eraseCharts() {
  for (const element of all(".js-plotly-plot")) {
    Plotly.purge(element);
    element.classList.remove("js-plotly-plot");
    element.replaceChildren();
  }
}

function find(view, text) {
  const words = text.toLowerCase().split(/\s+/);
  for (const line of view.querySelectorAll("[data-findable]")) {
    line.hidden = !words.every((word) => line.textContent.toLowerCase().includes(word));
  }
  view.querySelector(".none-found").hidden = !!view.querySelector("[data-findable]:not([hidden])");
}

// The overview is printed with the period's events and the leading topics.
function layOut(forPaper) {
  const withOverview = forPaper && shownView.dataset.name === "overview";
  for (const view of all(".view[data-printed]")) view.hidden = !withOverview && view !== shownView;
  document.documentElement.classList.toggle("printing", forPaper);
  eraseCharts();
  drawShownCharts();
}

function showNamedView() {
  followAddress();
  drawShownCharts();
}

addEventListener("beforeprint", () => layOut(true));
addEventListener("afterprint", () => layOut(false));
addEventListener("hashchange", showNamedView);
for (const form of all("[data-finder]")) {
  form.addEventListener("input", ({ target }) => find(form.closest(".view"), target.value));
  form.addEventListener("submit", (submit) => submit.preventDefault());
}
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  if (!isPrinting()) all(".js-plotly-plot").forEach(draw);
});
showNamedView();
