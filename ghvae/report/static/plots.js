// What all charts share. Plotly reads markup in any text, so it gets no topic's name and no post.
"use strict";

const HOUR = 3600000;
const DAY = 24 * HOUR;
const PAPER_WIDTH = 690; // pixels between the margins of A4, which is narrower than US Letter
const TOUCH = matchMedia("(pointer: coarse)").matches;
const SERIES = new Map(
  JSON.parse(document.getElementById("series").textContent).map((one) => [one.number, one]),
);

const isPrinting = () => document.documentElement.classList.contains("printing");
const widthOf = (element) => (isPrinting() ? PAPER_WIDTH : element.clientWidth);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const stamp = (time) => new Date(time).toISOString().slice(0, 16).replace("T", " ");
const seriesOf = (element) => SERIES.get(Number(element.closest("[data-series]").dataset.series));
const amount = (number) =>
  number.toLocaleString("en", { maximumFractionDigits: number < 9.95 ? 1 : 0 });

// It takes a second to start, so the offline file holds it as text until a chart is shown.
function loadPlotly() {
  if (typeof Plotly !== "undefined") return;
  const text = document.getElementById("plotly").textContent;
  document.head.append(Object.assign(document.createElement("script"), { text }));
}

// A mean as the topic's own figures give it: in stars, or from −1 to +1.
const units = (series, thousandths) =>
  thousandths === null ? null : series.stars ? 3 + thousandths / 500 : thousandths / 1000;

function mood(series, thousandths) {
  if (series.stars) return `${units(series, thousandths).toFixed(1)}★`;
  const size = Math.abs(thousandths / 1000).toFixed(2);
  return size === "0.00" ? size : (thousandths < 0 ? "−" : "+") + size;
}

// An event's, or that of the days that were asked about.
function spanOf(card) {
  const { from, to, way, trend } = card.dataset;
  return {
    address: card.querySelector("h3 a")?.href,
    from: Date.parse(from),
    to: Date.parse(to),
    way,
    trend: trend?.split(",").map(Number),
    surged: "surged" in card.dataset,
  };
}

function ownSpan(element) {
  const card = element.closest("[data-from]");
  return card && spanOf(card);
}

// On a touch screen a finger on a chart scrolls the page, until this button turns zooming on.
const zoomSwitch = () => ({
  name: "zoomSwitch",
  title: "Zooming on or off",
  icon: Plotly.Icons.zoombox,
  attr: "dragmode",
  val: "zoom",
  click: (chart) => Plotly.relayout(chart, { dragmode: chart.layout.dragmode ? false : "zoom" }),
});

function plot(element, traces, layout) {
  const theme = {
    font: { family: "system-ui, sans-serif", size: 12, color: colour("muted") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 48, r: 26, t: 28, b: 42 },
    showlegend: true,
    legend: {
      orientation: "h",
      x: 0,
      y: 1,
      yanchor: "bottom",
      itemclick: false,
      itemdoubleclick: false,
      traceorder: "normal",
    },
    hoverlabel: {
      bgcolor: colour("card"),
      bordercolor: colour("bar"),
      font: { color: colour("ink") },
      align: "left",
    },
    modebar: {
      bgcolor: colour("card"),
      color: colour("muted"),
      activecolor: colour("link"),
      orientation: "v",
    },
    hovermode: "x unified",
    barmode: "overlay",
    dragmode: TOUCH ? false : "zoom",
    uirevision: "kept", // a redrawn chart keeps its zoom
    ...(isPrinting() && { width: PAPER_WIDTH, height: element.clientHeight }),
  };
  Plotly.react(
    element,
    traces,
    { ...theme, ...layout },
    {
      staticPlot: isPrinting(),
      responsive: !isPrinting(),
      displaylogo: false,
      showTips: false,
      doubleClick: "autosize",
      displayModeBar: !isPrinting() && (TOUCH || "hover"),
      modeBarButtons: [TOUCH ? [zoomSwitch(), "resetScale2d"] : ["resetScale2d", "toImage"]],
    },
  );
}

function timeAxis(first, last, more) {
  return {
    type: "date",
    range: [stamp(first), stamp(last)],
    showgrid: false,
    ticks: "outside",
    tickcolor: colour("bar"),
    spikethickness: 1,
    spikecolor: colour("bar"),
    ...more,
  };
}

function valueAxis(title, more) {
  return {
    title: { text: title, font: { size: 12 } },
    gridcolor: colour("rule"),
    zerolinecolor: colour("bar"),
    fixedrange: true,
    ...more,
  };
}

function describeCounts(counts, i) {
  const against = (expected) => (expected === null ? "" : `, ${amount(expected)} expected`);
  const noun = counts.posts[i] === 1 ? "post" : "posts";
  const lines = [`${amount(counts.posts[i])} ${noun}${against(counts.expectedPosts[i])}`];
  if (counts.expectedNegative[i] !== null) {
    lines.push(`${amount(counts.negative[i])} negative${against(counts.expectedNegative[i])}`);
  }
  return lines;
}

// Bars of the posts and of the negative ones among them, under a line of the posts expected.
function countTraces(counts, { times, shown, describe, surged, yaxis = "y" }) {
  const at = (values, places = shown) => ({
    x: places.map((i) => stamp(times[i])),
    y: places.map((i) => values[i]),
    yaxis,
    hoverinfo: "skip",
  });
  const bars = (shade) => ({ type: "bar", marker: { color: colour(shade), line: { width: 0 } } });
  return [
    {
      ...at(counts.posts),
      ...bars("bar"),
      name: "posts",
      showlegend: false,
      hoverinfo: "all",
      hovertext: shown.map((i) => describe(i).join("<br>")),
      hovertemplate: "%{hovertext}<extra></extra>",
    },
    { ...at(counts.negative), ...bars("negative"), name: "negative" },
    {
      ...at(counts.expectedPosts),
      name: "expected posts",
      mode: "lines",
      line: { color: colour("line"), width: 1, dash: "dot", shape: "hvh" },
    },
    {
      ...at(counts.posts, shown.filter(surged)),
      name: "surge",
      mode: "markers",
      marker: { color: colour("ink"), size: 7, symbol: "star" },
      cliponaxis: false,
    },
  ].filter((trace) => trace.name === "posts" || trace.y.some(Boolean));
}
