"use strict";
// Whatever comes from the trace reaches the page only as text nodes.

const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const summary = data.summary;
const files = data.files.map(([name, cpu, wall, wait, peak, outcome]) => ({ name, cpu, wall, wait, peak, outcome }));
const spans = data.spans.map(([file, lane, start, length, wait, kind, target, how, peak, worker]) => ({
  file, lane, start: start / 1e6, end: (start + length) / 1e6, wait: wait / 1e6, kind, target, how, peak, worker,
}));

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function time(seconds) {
  const whole = Math.round(seconds);
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  if (whole < 60) return `${seconds.toFixed(whole < 10 ? 2 : 1)}s`;
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${two(whole % 60)}s`;
  return `${Math.floor(whole / 3600)}h ${two((whole / 60) % 60)}m`;
}

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

// The golden angle keeps neighbours far apart in hue, for any number of targets.
const hues = new Map(summary.targets.map((row, index) => [row.target, (210 + index * 137.5) % 360]));
const targetColour = (target, alpha = 1) => `hsl(${hues.get(target)} 65% 48% / ${alpha})`;
const OTHER_COLOURS = { host: "#8a8f98", bypassed: "#6b4f3a", "cached whole": "#c9ccd1" };
const WAITING_COLOUR = "#e03131";

function colourOf(span) {
  if (span.target) return targetColour(span.target);
  if (span.kind !== "command") return OTHER_COLOURS.host;
  return OTHER_COLOURS[span.how === "cached" ? "cached whole" : "bypassed"];
}

function showSummary() {
  const lines = data.text.split("\n");
  $("#totals").textContent = `${lines[0]}. ${lines[1]}.`;
  const generic = lines.filter((line) => line.includes(" would save "));
  $("#text").textContent = [...generic, data.text.split("\n\n").at(-1)].join("\n");
  $("#directory").textContent = summary.directory && `in ${summary.directory}`;
}

function showTargets() {
  const most = summary.targets.reduce((most, row) => Math.max(most, row.seconds), 1e-9);
  const bar = (share, colour, ...inner) => {
    const made = element("div", ...inner);
    Object.assign(made.style, { width: `${100 * share}%`, background: colour });
    return made;
  };
  for (const row of summary.targets) {
    const saved = bar(row.dropping_saves_seconds / (row.seconds || 1), targetColour(row.target));
    const whole = bar(row.seconds / most, targetColour(row.target, 0.3), saved);
    const cells = [row.target, time(row.seconds), whole, time(row.dropping_saves_seconds), size(row.bytes)];
    $("#targets tbody").append(element("tr", ...cells.map((cell) => element("td", cell))));
  }
}

function showFiles() {
  const PAGE = 200;
  const columns = [
    ["name", "File", String], ["cpu", "Processor", time], ["wall", "Wall", time],
    ["wait", "Wait for memory", time], ["peak", "Peak memory", size], ["outcome", "Outcome", String],
  ];
  let [sortedBy, direction, shown] = ["cpu", -1, PAGE];
  const headers = columns.map(([key, title, format]) => {
    const button = element("button", title);
    button.onclick = () => {
      [sortedBy, direction] = [key, key === sortedBy ? -direction : format === String ? 1 : -1];
      update();
    };
    return element("th", button);
  });
  function update() {
    const wanted = files.filter((file) => file.name.toLowerCase().includes($("#filter").value.toLowerCase()));
    wanted.sort((one, other) => direction * ((one[sortedBy] > other[sortedBy]) - (one[sortedBy] < other[sortedBy])));
    const row = (file) => element("tr", ...columns.map(([key, , format]) => element("td", format(file[key]))));
    $("#files tbody").replaceChildren(...wanted.slice(0, shown).map(row));
    const order = direction > 0 ? "ascending" : "descending";
    headers.forEach((header, index) => (header.ariaSort = columns[index][0] === sortedBy ? order : null));
    Object.assign($("#more"), { hidden: wanted.length <= shown, textContent: `Show more of ${wanted.length}` });
  }
  $("#files thead tr").append(...headers);
  $("#filter").oninput = update;
  $("#more").onclick = () => {
    shown += PAGE;
    update();
  };
  update();
}

function showTimeline() {
  const [canvas, tip, selection] = [$("canvas"), $("#tip"), $("#selection")];
  const [AXIS, STRIP] = [20, 8];
  const lanes = spans.reduce((most, span) => Math.max(most, span.lane + 1), Math.min(summary.cores, 256));
  const laneHeight = Math.min(28, 420 / lanes);
  const whole = [0, Math.max(summary.wall_seconds, 1e-3)];
  const waits = spans.filter((span) => span.wait > 0.001);
  let [from, to] = whole;
  let dragStart = null;
  spans.forEach((span) => (span.colour = colourOf(span)));
  const timeAt = (x) => from + (x / canvas.clientWidth) * (to - from);

  function draw() {
    const [width, height] = [canvas.clientWidth, Math.ceil(AXIS + STRIP + lanes * laneHeight)];
    canvas.style.height = `${height}px`;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const xOf = (seconds) => ((seconds - from) / (to - from)) * width;
    const fill = (colour, start, end, y, thickness) => {
      if (end < from || start > to) return;
      const length = xOf(end) - xOf(start);
      pen.fillStyle = colour;
      pen.fillRect(xOf(start), y, length > 4 ? length - 1 : Math.max(length, 0.5), thickness);
    };
    const least = (to - from) / (width / 110);
    const steps = [0.01, 0.05, 0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600];
    const step = steps.find((step) => step >= least) ?? least;
    pen.font = "11px system-ui, sans-serif";
    for (let tick = Math.ceil(from / step) * step; tick <= to; tick += step) {
      fill("#8886", tick, tick, 0, height);
      pen.fillStyle = getComputedStyle(canvas).color;
      pen.fillText(time(tick), xOf(tick) + 3, 12);
    }
    for (const span of waits) fill(WAITING_COLOUR, span.start - span.wait, span.start, AXIS, STRIP - 3);
    for (const span of spans) {
      const y = AXIS + STRIP + span.lane * laneHeight;
      fill(span.colour, span.start, span.end, y, laneHeight > 4 ? laneHeight - 1 : laneHeight);
    }
    $("#whole").hidden = from === whole[0] && to === whole[1];
  }

  function describe({ offsetX, offsetY }) {
    const [lane, at, slack] = [Math.floor((offsetY - AXIS - STRIP) / laneHeight), timeAt(offsetX), timeAt(1) - from];
    const span = spans.find((span) => span.lane === lane && span.start <= at && at <= span.end + slack);
    tip.hidden = !span;
    if (!span) return;
    const facts = [`${span.target ?? "host"} ${span.kind}`, span.how, time(span.end - span.start)];
    if (span.worker) facts.push(`on ${span.worker}`);
    if (span.peak) facts.push(size(span.peak));
    if (span.wait > 0.001) facts.push(`after ${time(span.wait)} of waiting`);
    tip.textContent = `${files[span.file].name}\n${facts.join(", ")}`;
    const left = offsetX < canvas.clientWidth / 2 ? offsetX + 12 : offsetX - tip.offsetWidth - 12;
    Object.assign(tip.style, { left: `${left}px`, top: `${offsetY + 12}px` });
  }

  function zoom(range) {
    [from, to] = range;
    draw();
  }

  canvas.onpointerdown = (event) => {
    dragStart = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (dragStart === null) return describe(event);
    const [left, width] = [Math.min(dragStart, event.offsetX), Math.abs(dragStart - event.offsetX)];
    Object.assign(selection.style, { left: `${left}px`, width: `${width}px` });
    [selection.hidden, tip.hidden] = [false, true];
  };
  canvas.onpointerup = ({ offsetX }) => {
    const range = [Math.min(dragStart, offsetX), Math.max(dragStart, offsetX)].map(timeAt);
    if (dragStart !== null && Math.abs(offsetX - dragStart) > 4 && range[1] - range[0] > 1e-3) zoom(range);
    [dragStart, selection.hidden] = [null, true];
  };
  canvas.onpointerleave = () => (tip.hidden = true);
  canvas.ondblclick = $("#whole").onclick = () => zoom(whole);
  window.onresize = draw;
  draw();

  const used = new Set(spans.map((span) => span.colour));
  const keys = [...summary.targets.map((row) => [row.target, targetColour(row.target)]), ...Object.entries(OTHER_COLOURS)];
  const legend = keys.filter(([, colour]) => used.has(colour));
  if (waits.length) legend.push(["a job waits for memory", WAITING_COLOUR]);
  for (const [name, colour] of legend) {
    const swatch = element("i");
    swatch.style.background = colour;
    $("#legend").append(element("span", swatch, name));
  }
}

showSummary();
showTargets();
showFiles();
showTimeline();
