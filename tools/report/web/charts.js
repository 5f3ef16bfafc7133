// Charts that all reports share. They are styled by attributes alone, so a saved SVG looks as it does on the page.
'use strict';

const INK = '#1c2430', MUTED = '#5b6675', GRID = '#e6e9ed', BLUE = '#3b74c4', PALE = '#a9c3e8', ORANGE = '#d97706';
const PALETTE = [BLUE, ORANGE, '#2f9e6e', '#c2453d', '#8460b8', '#1ba3b5', '#8c6248', '#d36fae', '#8f9a27', MUTED];
const LETTER_WIDTH = 7;

const contentWidth = section => section.node().clientWidth - 32;
const tooltip = (marks, text) => marks.append('title').text(text);

function saveSvg(svg, name) {
  const file = new Blob([new XMLSerializer().serializeToString(svg.node())], {type: 'image/svg+xml'});
  const link = Object.assign(document.createElement('a'), {href: URL.createObjectURL(file), download: `${name}.svg`});
  link.click();
  URL.revokeObjectURL(link.href);
}

function canvas(section, height, parent = section, width = contentWidth(section)) {
  const svg = parent.append('svg').attr('width', width).attr('height', height).attr('role', 'img')
      .attr('aria-label', section.select('h2').text()).attr('font-family', 'sans-serif').attr('font-size', 12);
  parent.append('button').attr('class', 'save').text('Save SVG').on('click', () => saveSvg(svg, section.attr('id')));
  return {svg, width};
}

function label(parent, x, y, text, anchor = 'start', colour = INK) {
  return parent.append('text').attr('x', x).attr('y', y).attr('dy', '0.35em').attr('text-anchor', anchor)
      .attr('fill', colour).text(text);
}

function box(parent, x, y, width, height, colour) {
  return parent.append('rect').attr('x', x).attr('y', y).attr('width', width).attr('height', height).attr('fill', colour);
}

function stroke(parent, points, colour, width = 1.5, curve = d3.curveLinear) {
  return parent.append('path').attr('d', d3.line().curve(curve).defined(point => Number.isFinite(point[1]))(points))
      .attr('fill', 'none').attr('stroke', colour).attr('stroke-width', width);
}

// Adds the items, each a name and a colour, below what the chart holds.
function legend(svg, items) {
  let x = 0, y = Number(svg.attr('height')) + 10;
  for (const {name, colour} of items) {
    const text = label(svg, 0, 0, shorten(name, 36)), width = 15 + text.node().getComputedTextLength();
    if (x > 0 && x + width > Number(svg.attr('width'))) [x, y] = [0, y + 18];
    box(svg, x, y - 5, 10, 10, colour);
    text.attr('x', x + 15).attr('y', y);
    x += width + 16;
  }
  svg.attr('height', y + 10);
}

// A row has a name, a value and its text, and may have a tip and a colour.
function barChart(section, rows, most = d3.max(rows, row => row.value)) {
  const step = 22;
  const {svg, width} = canvas(section, step * rows.length);
  const left = Math.min(width / 2, 20 + LETTER_WIDTH * d3.max(rows, row => row.name.length));
  const length = d3.scaleLinear().domain([0, most || 1]).range([0, width - left - 60]).clamp(true);
  const bars = svg.selectAll('g').data(rows).join('g').attr('transform', (_, i) => `translate(${left},${step * i})`)
      .attr('data-name', row => row.name).attr('data-value', row => row.value);
  label(bars, -8, step / 2, row => shorten(row.name, Math.floor(left / LETTER_WIDTH)), 'end');
  box(bars, 0, 4, length(most), step - 8, '#f4f5f7');
  box(bars, 0, 4, row => length(row.value), step - 8, (row, i) => row.colour || (i === 0 ? BLUE : PALE));
  label(bars, row => length(row.value) + 6, step / 2, row => row.text, 'start', MUTED);
  tooltip(bars, row => row.tip || row.name);
}

function ticksOf(scale, count) {
  if (!scale.ticks) return scale.domain().filter((_, i, all) => i % Math.ceil(all.length / count) === 0);
  if (!scale.base) return scale.ticks(count);
  const powers = scale.ticks(100).filter(tick => Math.abs(Math.log10(tick) - Math.round(Math.log10(tick))) < 1e-9);
  return powers.filter((_, i) => i % Math.ceil(powers.length / count) === 0);
}

// Axes and a grid. Each of x and y has a scale, whose range is set here, a title and a format.
function plot(section, x, y, height = 280) {
  const {svg, width} = canvas(section, height);
  const left = 62, right = width - 24, top = 10, bottom = height - 42;
  x.scale.range([left, right]);
  y.scale.range([bottom, top]);
  for (const tick of ticksOf(x.scale, Math.floor(width / 80))) {
    stroke(svg, [[x.scale(tick), top], [x.scale(tick), bottom]], GRID, 1);
    label(svg, x.scale(tick), bottom + 13, x.format(tick), 'middle', MUTED);
  }
  for (const tick of ticksOf(y.scale, 6)) {
    stroke(svg, [[left, y.scale(tick)], [right, y.scale(tick)]], GRID, 1);
    label(svg, left - 6, y.scale(tick), y.format(tick), 'end', MUTED);
  }
  label(svg, (left + right) / 2, height - 9, x.title, 'middle');
  label(svg, -(top + bottom) / 2, 8, y.title, 'middle').attr('transform', 'rotate(-90)');
  return {svg, at: (across, up) => [x.scale(across), Number.isFinite(up) ? y.scale(up) : NaN]};
}

const logScale = values => d3.scaleLog().domain([d3.min(values) / 1.2, d3.max(values) * 1.2]).nice();

function dot(svg, [x, y], colour, name, value, tip) {
  const circle = svg.append('circle').attr('cx', x).attr('cy', y).attr('r', 4.5).attr('fill', colour)
      .attr('stroke', colour).attr('stroke-width', 1.5).attr('data-name', name).attr('data-value', value);
  tooltip(circle, tip);
  return circle;
}

// Shares of capacity over intervals, each with `from` and `until` in nanoseconds. Series that stay near 0 are left out.
function timeChart(section, intervals, series, title) {
  const end = intervals[intervals.length - 1];
  const peak = Math.min(1, d3.max(series, ({value}) => d3.max(intervals, value)) || 1);
  const shares = d3.scaleLinear().domain([0, peak < 0.2 ? Math.max(peak, 0.01) : 1]).nice().clamp(true);
  const {svg, at} = plot(section, {scale: d3.scaleLinear().domain([0, end.until]), title, format: duration},
                         {scale: shares, title: 'Share of capacity', format: d3.format('.2~p')}, 240);
  const used = series.map((one, i) => ({...one, colour: PALETTE[i]}))
                   .filter(({value}) => intervals.some(interval => value(interval) > peak / 200));
  for (const {name, value, colour} of used) {
    const points = [...intervals.map(interval => at(interval.from, value(interval))), at(end.until, value(end))];
    tooltip(stroke(svg, points, colour, 1.8, d3.curveStepAfter), name);
  }
  legend(svg, used);
}
