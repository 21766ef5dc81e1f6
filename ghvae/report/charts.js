// The report's charts. Plotly reads markup in any text, so it is given no topic's name and no post.
"use strict";

const DAY = 86400000;
const STATUSES = ["warming up", "too few posts", "stable", "warning", "drift"];
const DIRECTIONS = ["higher", "lower", "more polarised", "more muted"];
const [SPARSE, WARNING, DRIFT] = [1, 3, 4];
const SERIES = new Map(
  JSON.parse(document.getElementById("series").textContent).map((series) => [series.topic, series]),
);
const TOUCH = matchMedia("(pointer: coarse)").matches;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const stamp = (time) => new Date(time).toISOString().slice(0, 16).replace("T", " ");
const units = (thousandths) => thousandths.map((value) => (value === null ? null : value / 1000));
const signed = (value) => (value < 0 ? "−" : "+") + Math.abs(value / 1000).toFixed(2);
const seriesOf = (element) => SERIES.get(Number(element.closest("[data-topic]").dataset.topic));

function plot(element, traces, layout, buttons) {
  return Plotly.newPlot(
    element,
    traces,
    {
      font: { family: "system-ui, sans-serif", size: 12, color: colour("muted") },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      margin: { l: 48, r: buttons ? 26 : 6, t: 28, b: 42 },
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
        activecolor: colour("ink"),
        orientation: "v",
      },
      ...layout,
    },
    {
      responsive: true,
      displaylogo: false,
      showTips: false,
      doubleClick: "reset",
      displayModeBar: buttons ? "hover" : false,
      modeBarButtons: [buttons ?? []],
    },
  );
}

function axis(title, more) {
  return {
    title: { text: title, font: { size: 12 } },
    gridcolor: colour("rule"),
    zerolinecolor: colour("bar"),
    fixedrange: true,
    ...more,
  };
}

function describe(series, i) {
  const lines = [
    `<b>${STATUSES[series.status[i]]}</b>, ${series.posts[i].toLocaleString("en")} posts`,
  ];
  if (series.status[i] >= WARNING) lines.push(`${DIRECTIONS[series.direction[i]]} than expected`);
  if (series.mean[i] !== null) lines.push(`mean ${signed(series.mean[i])}`);
  if (series.low[i] !== null) {
    lines.push(
      `expected ${signed(series.expected[i])} (${signed(series.low[i])} to ${signed(series.high[i])})`,
    );
  }
  return lines.join("<br>");
}

// One closed outline for each run of judged days, so that the band does not bridge a gap.
function band(series, times, shown) {
  const runs = [[]];
  shown.forEach((i) => (series.low[i] === null ? runs.push([]) : runs.at(-1).push(i)));
  const edge = (run, values) => [
    [times[run[0]] - DAY / 2, values[run[0]]],
    ...run.map((i) => [times[i], values[i]]),
    [times[run.at(-1)] + DAY / 2, values[run.at(-1)]],
  ];
  const points = runs
    .filter((run) => run.length)
    .flatMap((run) => [
      ...edge(run, series.low),
      ...edge(run, series.high).reverse(),
      [times[run[0]], null],
    ]);
  return { x: points.map(([time]) => stamp(time)), y: units(points.map(([, value]) => value)) };
}

function timeline(element) {
  const series = seriesOf(element);
  const times = series.day.map((day) => (series.first + day) * DAY);
  const spanOf = (card) => ({
    id: card.id,
    from: Date.parse(card.dataset.from),
    to: Date.parse(card.dataset.to),
  });
  const own = element.closest(".event");
  const events = (
    own ? [own] : [...document.querySelectorAll(`.event[data-topic="${series.topic}"]`)]
  ).map(spanOf);
  const near = (time) => time >= events[0].from - 42 * DAY && time <= events[0].to + 14 * DAY;
  const shown = [...times.keys()].filter((i) => !own || near(times[i]));
  const at = (days, values) => ({
    x: days.map((i) => stamp(times[i])),
    y: units(days.map((i) => values[i])),
  });
  const marks = (status, marker) => ({
    ...at(
      shown.filter((i) => series.status[i] === status && series.mean[i] !== null),
      series.mean,
    ),
    name: STATUSES[status],
    mode: "markers",
    marker,
    hoverinfo: "skip",
    cliponaxis: false,
  });
  const crowded = shown.length * 5 > element.clientWidth;
  const judged = series.mean.map((mean, i) => (series.status[i] === SPARSE ? null : mean));
  // The axis spans at least 0.2, or a calm topic without a band would look wild.
  const level = series.mean[shown.findLast((i) => series.mean[i] !== null)] ?? 0;
  const traces = [
    {
      ...band(series, times, shown),
      name: "expected",
      mode: "none",
      fill: "toself",
      fillcolor: colour("band"),
      hoverinfo: "skip",
    },
    {
      ...at(shown, judged),
      name: "daily mean",
      mode: "lines+markers",
      line: { color: colour("line"), width: crowded ? 1 : 1.8 },
      marker: { size: crowded ? 2 : 4 },
      hoverinfo: "skip",
    },
    {
      ...marks(SPARSE, {
        color: colour("bar"),
        size: crowded ? 3 : 5,
        symbol: "x-thin",
        line: { color: colour("bar"), width: 1 },
      }),
      showlegend: element.clientWidth > 520,
    },
    marks(WARNING, {
      color: colour("warn"),
      size: 8,
      symbol: "diamond-open",
      line: { width: 1.5 },
    }),
    marks(DRIFT, { color: colour("down"), size: 9, line: { color: colour("card"), width: 1 } }),
    {
      x: shown.map((i) => stamp(times[i])),
      y: shown.map((i) => series.posts[i]),
      type: "bar",
      yaxis: "y2",
      showlegend: false,
      marker: { color: colour("bar"), line: { width: 0 } },
      hovertext: shown.map((i) => describe(series, i)),
      hovertemplate: "%{hovertext}<extra></extra>",
    },
  ];
  const shapes = events.map(({ from, to }) => ({
    type: "rect",
    yref: "paper",
    y0: 0,
    y1: 1,
    opacity: 0.16,
    fillcolor: colour("down"),
    line: { width: 1, color: colour("down") },
    x0: stamp(Math.max(from, times[0]) - DAY / 2),
    x1: stamp(to + DAY / 2),
  }));
  plot(
    element,
    traces,
    {
      shapes,
      showlegend: true,
      hovermode: "x unified",
      hoversubplots: "axis",
      dragmode: TOUCH ? false : "zoom", // a finger on a chart must still scroll the page
      bargap: crowded ? 0 : 0.2,
      xaxis: {
        type: "date",
        anchor: "y2",
        showgrid: false,
        ticks: "outside",
        tickcolor: colour("bar"),
        range: [stamp(times[shown[0]] - 0.9 * DAY), stamp(times[shown.at(-1)] + 0.9 * DAY)],
        hoverformat: "%a %-d %b %Y",
        spikethickness: 1,
        spikecolor: colour("bar"),
        ...(shown.length < 8 && { dtick: DAY }),
      },
      yaxis: axis("sentiment", {
        domain: [0.27, 1],
        zeroline: false,
        autorangeoptions: { include: units([level - 100, level + 100]) },
      }),
      yaxis2: axis("posts", { domain: [0, 0.2], nticks: 3, rangemode: "tozero" }),
    },
    TOUCH ? ["zoom2d", "resetScale2d"] : ["resetScale2d", "toImage"],
  );
  if (own) return;
  element.on("plotly_click", ({ points }) => {
    const time = Date.parse(points[0].x.slice(0, 10));
    const event = events.find(({ from, to }) => from <= time && time <= to);
    if (event) element.dispatchEvent(new CustomEvent("pick", { bubbles: true, detail: event.id }));
  });
}

function moods(element) {
  const bars = (name, shade) => ({
    type: "bar",
    name,
    marker: { color: colour(shade) },
    x: ["very<br>negative", "negative", "neutral", "positive", "very<br>positive"],
    y: element.dataset[name].split(",").map(Number),
    hovertemplate: `%{y:.0%} ${name}<extra></extra>`,
  });
  plot(element, [bars("before", "bar"), bars("during", "line")], {
    hovermode: "x unified",
    dragmode: false,
    xaxis: { fixedrange: true, tickangle: 0, showspikes: false },
    yaxis: axis("share of posts", { tickformat: ".0%" }),
  });
}

// The last 60 days, on a scale wide enough that a calm topic looks calm.
function sparkline(path) {
  const series = seriesOf(path);
  const means =
    series?.mean.map((mean, i) => (series.status[i] === SPARSE ? null : mean)).slice(-60) ?? [];
  const known = means.filter((mean) => mean !== null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const y = (mean) => 14 - (24 * (mean - (low + high) / 2)) / Math.max(high - low, 300);
  const step = (mean, i) =>
    mean === null
      ? ""
      : `${(means[i - 1] ?? null) === null ? "M" : "L"}${2 * (i + 60 - means.length)} ${y(mean).toFixed(1)}`;
  path.setAttribute("d", means.map(step).join(""));
}
