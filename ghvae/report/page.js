// Draws a chart only when its card opens, which keeps a page of hundreds of topics quick.
"use strict";

const CHARTS = { timeline, moods };

function drawOpenCharts() {
  for (const element of document.querySelectorAll("details[open] .chart:empty")) {
    if (!element.closest("details:not([open]), [hidden]")) CHARTS[element.dataset.chart](element);
  }
}

function filterTopics(text) {
  const wanted = text.trim().toLowerCase();
  for (const topic of document.querySelectorAll(".topic")) {
    topic.hidden = !topic.querySelector("h3").textContent.toLowerCase().includes(wanted);
  }
  document.getElementById("none-found").hidden = !!document.querySelector(".topic:not([hidden])");
  drawOpenCharts();
}

function reveal(id) {
  const card = document.getElementById(id);
  if (!card) return;
  if (card.closest("[hidden]")) filterTopics((document.getElementById("find").value = ""));
  for (let around = card; around; around = around.parentElement.closest("details"))
    around.open = true;
  card.scrollIntoView();
}

document.addEventListener("toggle", drawOpenCharts, true);
document.addEventListener("pick", (event) => reveal(event.detail));
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (link) reveal(decodeURIComponent(link.hash.slice(1)));
});
document
  .getElementById("find")
  ?.addEventListener("input", (event) => filterTopics(event.target.value));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => location.reload());

document.querySelectorAll(".spark path").forEach(sparkline);
reveal(decodeURIComponent(location.hash.slice(1)));
drawOpenCharts();
