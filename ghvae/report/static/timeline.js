// A topic's days: the mean against its band, and the posts against those expected.
"use strict";

const STATUSES = ["warming up", "too few posts", "stable", "warning", "drift", "still open"];
const [SPARSE, WARNING, DRIFT, OPEN] = [1, 3, 4, 5];
const DIRECTIONS = ["higher", "lower", "more polarised", "more muted"];
const WAYS = ["up", "down", "split", "split"]; // of each direction
const FLAGS = { up: "▲", down: "▼", split: "◆", busy: "●" };
const [DAYS_BEFORE, DAYS_AFTER] = [42, 14]; // around an event, on its own card
const LEAST_SCALE = 200; // thousandths, or a calm topic without a band would look wild
const FLAG_PIXELS = 28;

// A day's bands as [low, high, expected]: none, one, or one for each kind of ordinary day.
function bandsOf(series, i) {
  if (series.peaks?.[i]) {
    const peaks = series.peaks[i].map((peak, k) => [series.lows[i][k], series.highs[i][k], peak]);
    return peaks.sort((one, other) => one[2] - other[2]);
  }
  return series.low[i] === null ? [] : [[series.low[i], series.high[i], series.expected[i]]];
}

function describeDay(series, i) {
  const status = series.status[i];
  const verdicts = [STATUSES[status], series.surge?.[i] && "surge", series.known?.[i] && "known day"];
  const lines = [`<b>${verdicts.filter(Boolean).join(", ")}</b>`, ...describeCounts(series, i)];
  if (series.mean[i] !== null) lines.push(`mean ${mood(series, series.mean[i])}`);
  if (status === WARNING || status === DRIFT) {
    lines.push(`${DIRECTIONS[series.direction[i]]} than expected`);
  }
  for (const [low, high, expected] of bandsOf(series, i)) {
    lines.push(`expected ${mood(series, expected)} (${mood(series, low)} to ${mood(series, high)})`);
  }
  if (series.holiday?.[i]) lines.push("judged as a holiday");
  return lines;
}

// One closed outline for each run of days with as many bands, so that none bridges a gap.
function bandTraces(series, times, shown) {
  const runs = [];
  for (const i of shown) {
    const day = { time: times[i], bands: bandsOf(series, i) };
    if (runs.at(-1)?.[0].bands.length === day.bands.length) runs.at(-1).push(day);
    else runs.push([day]);
  }
  const edge = (run, band, side) => [
    [run[0].time - DAY / 2, run[0].bands[band][side]],
    ...run.map((day) => [day.time, day.bands[band][side]]),
    [run.at(-1).time + DAY / 2, run.at(-1).bands[band][side]],
  ];
  const trace = (name, band) => {
    const points = runs
      .filter((run) => run[0].bands[band])
      .flatMap((run) => [...edge(run, band, 0), ...edge(run, band, 1).reverse(), [run[0].time, null]]);
    return {
      x: points.map(([time]) => stamp(time)),
      y: points.map(([, value]) => units(series, value)),
      name,
      mode: "none",
      fill: "toself",
      fillcolor: colour("band"),
      opacity: 0.8,
      showlegend: band === 0,
      hoverinfo: "skip",
    };
  };
  return [trace("usual range", 0), trace("second peak", 1)];
}

function meanTraces(series, times, shown, crowded) {
  const at = (days, mean = (i) => series.mean[i]) => ({
    x: days.map((i) => stamp(times[i])),
    y: days.map((i) => units(series, mean(i))),
    hoverinfo: "skip",
  });
  const daysOf = (status) =>
    shown.filter((i) => series.status[i] === status && series.mean[i] !== null);
  const marks = (status, marker, showlegend = true) => ({
    ...at(daysOf(status)),
    name: STATUSES[status],
    mode: "markers",
    marker,
    showlegend,
    cliponaxis: false,
  });
  const faint = colour("bar");
  const ways = daysOf(DRIFT).map((i) => colour(WAYS[series.direction[i]]));
  return [
    {
      ...at(shown, (i) => ([SPARSE, OPEN].includes(series.status[i]) ? null : series.mean[i])),
      name: "daily mean",
      mode: "lines+markers",
      line: { color: colour("line"), width: crowded ? 1 : 1.8 },
      marker: { size: crowded ? 2 : 4 },
    },
    marks(SPARSE, { size: crowded ? 3 : 5, symbol: "x-thin", line: { color: faint, width: 1 } }, false),
    marks(OPEN, { color: colour("line"), size: 8, symbol: "circle-open" }),
    marks(WARNING, { color: colour("warn"), size: 8, symbol: "diamond-open" }),
    marks(DRIFT, { color: ways, size: 9, line: { color: colour("card"), width: 1 } }),
  ];
}

// A trend is a line from its first level to its last. Any other event shades its days.
function eventShape(series, { from, to, way, trend }) {
  const line = { color: colour(way), width: trend ? 2.5 : 1 };
  if (!trend) return { ...shadedDays(from, to, way), line };
  const [y0, y1] = trend.map((level) => units(series, 1000 * level));
  return { type: "line", x0: stamp(from), x1: stamp(to), y0, y1, line };
}

function shadedDays(from, to, shade) {
  return {
    type: "rect",
    x0: stamp(from - DAY / 2),
    x1: stamp(to + DAY / 2),
    yref: "paper",
    y0: 0,
    y1: 1,
    layer: "below",
    opacity: 0.16,
    fillcolor: colour(shade),
    line: { width: 0 },
  };
}

// In a long history an event is a pixel wide, so each has a flag to click.
// Where two would overlap, the later event has it; the list below the chart has them all.
function flagged(events, first, last, pixels) {
  const kept = [];
  for (const event of events.filter(({ from, to, address }) => address && to >= first && from <= last)) {
    const time = (Math.max(event.from, first) + Math.min(event.to, last)) / 2;
    const isClear = (other) => Math.abs(other.time - time) * pixels > FLAG_PIXELS * (last - first);
    if (kept.every(isClear)) kept.push({ ...event, time });
  }
  return kept;
}

function eventFlag({ time, way, address }) {
  return {
    name: address,
    x: stamp(time),
    yref: "paper",
    y: 1,
    yanchor: "top",
    width: 22,
    height: 22,
    text: FLAGS[way],
    font: { color: colour(way), size: 13 },
    bgcolor: colour("card"),
    bordercolor: colour(way),
    showarrow: false,
    captureevents: true,
    hovertext: "Open this event",
  };
}

function timeline(element) {
  const series = seriesOf(element);
  const own = ownSpan(element);
  const times = series?.day.map((day) => (series.first + day) * DAY) ?? [];
  const near = (time) => time >= own.from - DAYS_BEFORE * DAY && time <= own.to + DAYS_AFTER * DAY;
  const shown = [...times.keys()].filter((i) => !own || near(times[i]));
  if (!shown.length) return element.remove();

  const lines = element.closest(".view").querySelectorAll("article.event");
  const since = own ? -Infinity : Date.parse(element.closest("[data-since]").dataset.since);
  const [first, last] = [Math.max(times[shown[0]], Math.min(since, times.at(-1))), times[shown.at(-1)]];
  const events = own ? [own] : [...lines].map(spanOf).filter(({ to }) => to >= times[0]);
  const known = shown.filter((i) => series.known?.[i]).map((i) => times[i]);
  const crowded = ((last - first) / DAY) * 5 > widthOf(element);
  const level = series.mean[shown.findLast((i) => series.mean[i] !== null)] ?? 0;
  const countsHeight = own?.surged ? 0.45 : 0.26;
  const flagsOf = (from, to) => flagged(events, from, to, widthOf(element) - 74).map(eventFlag);
  const flags = own || isPrinting() ? [] : flagsOf(first, last);
  const isNew = !element.data;
  plot(
    element,
    [
      ...bandTraces(series, times, shown),
      ...meanTraces(series, times, shown, crowded),
      ...countTraces(series, {
        times,
        shown,
        describe: (i) => describeDay(series, i),
        surged: (i) => series.surge?.[i],
        yaxis: "y2",
      }),
    ],
    {
      shapes: [
        ...known.map((time) => shadedDays(time, time, "bar")),
        ...events.map((event) => eventShape(series, event)),
      ],
      annotations: flags,
      hoversubplots: "axis",
      bargap: crowded ? 0 : 0.2,
      xaxis: timeAxis(first - 0.9 * DAY, last + 0.9 * DAY, {
        anchor: "y2",
        hoverformat: "%a %-d %b %Y",
        ...(shown.length < 8 && { dtick: DAY }),
      }),
      yaxis: valueAxis(series.stars ? "stars" : "sentiment", {
        domain: [countsHeight + 0.07, flags.length ? 0.88 : 1],
        zeroline: false,
        autorangeoptions: { include: [-1, 1].map((side) => units(series, level + (side * LEAST_SCALE) / 2)) },
      }),
      yaxis2: valueAxis("posts", { domain: [0, countsHeight], nticks: 4, rangemode: "tozero" }),
    },
  );
  if (!isNew || own || isPrinting()) return;
  element.on("plotly_clickannotation", ({ annotation }) => location.assign(annotation.name));
  element.on("plotly_relayout", (change) => {
    if (!Object.keys(change).some((key) => key.startsWith("xaxis"))) return;
    const range = element.layout.xaxis.range.map((edge) => Date.parse(edge.slice(0, 10)));
    Plotly.relayout(element, { annotations: flagsOf(...range) });
  });
}
