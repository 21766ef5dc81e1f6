// A topic's recent hours, on the home's clock: the posts against those expected.
"use strict";

const HOUR_STATUSES = ["warming up", "stable", "warning", "surge"];
const SURGE = 3;
const RECENT_HOURS = 72; // on a topic's view

function hours(element) {
  const series = seriesOf(element)?.hours;
  const own = ownSpan(element);
  const starts = series?.minute.map((minute) => minute * 60000) ?? [];
  const during = (time) => time >= own.from && time < own.to + DAY;
  // Only the last week's hours are kept, so an older event has the daily chart alone.
  if (!starts.some((time) => !own || during(time))) return element.remove();

  const wanted = (time, i) =>
    own ? time >= own.from - DAY && time < own.to + 2 * DAY : i >= starts.length - RECENT_HOURS;
  const shown = [...starts.keys()].filter((i) => wanted(starts[i], i));
  const traces = countTraces(series, {
    times: starts,
    shown,
    describe: (i) => [`<b>${HOUR_STATUSES[series.status[i]]}</b>`, ...describeCounts(series, i)],
    surged: (i) => series.status[i] === SURGE,
  });
  plot(element, traces, {
    bargap: 0.15,
    xaxis: timeAxis(starts[shown[0]] - HOUR, starts[shown.at(-1)] + HOUR, {
      hoverformat: "%a %-d %b, the hour from %H:%M",
    }),
    yaxis: valueAxis("posts an hour", { nticks: 4, rangemode: "tozero" }),
  });
}
