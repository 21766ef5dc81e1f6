// Draws a chart only when its card opens, which keeps a page of a thousand topics quick.
"use strict";

const CHARTS = { timeline, hours };
const PRINTED_CHARTS = 80; // more would keep the print dialog waiting; the rest print as text
const PRINTED_TOPICS = 12; // with more topics, only those with earlier events are opened

const all = (selector) => [...document.querySelectorAll(selector)];
const draw = (element) => CHARTS[element.dataset.chart](element);
const chartsToDraw = () =>
  all(".chart:empty").filter((element) => !element.closest("details:not([open]), [hidden]"));

function drawOpenCharts() {
  if (!isPrinting()) chartsToDraw().forEach(draw);
}

function eraseCharts() {
  for (const element of all(".js-plotly-plot")) {
    Plotly.purge(element);
    element.classList.remove("js-plotly-plot");
    element.replaceChildren();
  }
}

function filterTopics(text) {
  const wanted = text.trim().toLowerCase();
  for (const topic of all(".topic")) {
    topic.hidden = !topic.querySelector("h3").textContent.toLowerCase().includes(wanted);
  }
  document.getElementById("none-found").hidden = all(".topic:not([hidden])").length > 0;
  drawOpenCharts();
}

function clearFilter() {
  document.getElementById("find").value = "";
  filterTopics("");
}

let openedForPaper = [];

function layOutForPaper() {
  const few = all(".topic").length <= PRINTED_TOPICS;
  const printed = (card) => few || !card.matches(".topic") || card.querySelector("details");
  openedForPaper.push(...all("details:not([open])").filter(printed));
  for (const card of openedForPaper) card.open = true;
  document.documentElement.classList.add("printing");
  eraseCharts();
  chartsToDraw().slice(0, PRINTED_CHARTS).forEach(draw);
}

function layOutForScreen() {
  for (const card of openedForPaper.splice(0)) card.open = false;
  document.documentElement.classList.remove("printing");
  eraseCharts();
  drawOpenCharts();
}

addEventListener("beforeprint", layOutForPaper);
addEventListener("afterprint", layOutForScreen);
document.addEventListener("toggle", drawOpenCharts, true);
document.getElementById("find")?.addEventListener("input", ({ target }) => filterTopics(target.value));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  if (!isPrinting()) all(".js-plotly-plot").forEach(draw);
});

all(".spark path").forEach(sparkline);
reveal(namedId());
drawOpenCharts();
