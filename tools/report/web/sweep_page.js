// The report on a sweep: curves along one axis, and a heat map over two.
'use strict';

const SWEEP_METRICS = {
  speedup: {title: 'Speed-up', format: figure},
  time_ns: {title: 'Kernel time', format: duration},
  cycles: {title: 'Cycles', format: compact},
  ipc: {title: 'IPC', format: figure},
  l1_hit_rate: {title: 'L1 hit rate', format: percent},
  l2_hit_rate: {title: 'L2 hit rate', format: percent},
  dram_bandwidth_gbs: {title: 'DRAM GB/s', format: figure},
  occupancy: {title: 'Occupancy', format: percent},
  energy_joules: {title: 'Energy', format: withUnit('J')},
};
const sweepChoice = {}, sweepHeld = {};

// A point's value on each axis. Its settings read "key=value, key=value".
function placeOfPoint(point) {
  const settings = point.settings.split(/, (?=[\w.]+=)/).filter(Boolean).map(setting => setting.split(/=(.*)/, 2));
  return {...Object.fromEntries(settings), workload: point.workload, gpu: point.gpu};
}

// The axes that vary, each with its values in order. Keys that move together make one axis, named by the first.
function sweepAxes(points) {
  const axes = new Map();
  const keys = distinct([...points.flatMap(point => Object.keys(point.place)).filter(key => key.includes('.')), 'workload', 'gpu']);
  for (const key of keys) {
    for (const {place} of points) place[key] = place[key] || 'default';
    const values = distinct(points.map(({place}) => place[key]));
    const follows = ([other, its]) => its.length === values.length &&
        distinct(points.map(({place}) => `${place[key]}\n${place[other]}`)).length === values.length;
    if (values.length > 1 && ![...axes].some(follows)) axes.set(key, values);
  }
  return axes.size ? axes : new Map([['workload', [points[0].workload]]]);
}

function curvesCard(cards, points, axes, {metric, across, down}) {
  const {title, format} = SWEEP_METRICS[metric];
  const section = card(cards, 'curves', `${title} by ${across}`, down ? `A curve for each ${down}.` : '', !down);
  const {svg, at} = plot(section, {scale: d3.scalePoint().domain(axes.get(across)).padding(0.3), title: across, format: baseName},
                         {scale: d3.scaleLinear().domain([0, d3.max(points, point => point[metric]) || 1]).nice(), title, format}, 320);
  const curves = [...groupBy(points, point => point.place[down] || '')].map(
      ([name, own], i) => ({name: down && down.includes('.') ? `${down} ${name}` : baseName(name), own, colour: PALETTE[i % PALETTE.length]}));
  for (const {name, own, colour} of curves) {
    own.sort((a, b) => axes.get(across).indexOf(a.place[across]) - axes.get(across).indexOf(b.place[across]));
    const position = point => at(point.place[across], point[metric]);
    stroke(svg, own.map(position), colour, 2);
    for (const point of own.filter(one => one[metric] !== null)) {
      dot(svg, position(point), colour, `point ${point.point}`, point[metric], `${name} ${point.settings}: ${format(point[metric])}`);
    }
  }
  if (down) legend(svg, curves);
}

function heatMapCard(cards, points, axes, {metric, across, down}) {
  const {title, format} = SWEEP_METRICS[metric];
  const section = card(cards, 'heat-map', `${title} by ${across} and ${down}`, 'Darker is higher.');
  const bottom = Math.max(280, 24 * axes.get(down).length), {svg, width} = canvas(section, bottom + 42);
  const left = Math.min(width / 3, 32 + LETTER_WIDTH * d3.max(axes.get(down), value => baseName(value).length));
  const x = d3.scaleBand(axes.get(across), [left, width]).paddingInner(0.03);
  const y = d3.scaleBand(axes.get(down), [0, bottom]).paddingInner(0.03);
  const shade = d3.scaleLinear(d3.extent(points, point => point[metric]), [0.08, 0.9]);
  const cells = svg.selectAll('g').data(points.filter(point => point[metric] !== null)).join('g')
      .attr('transform', ({place}) => `translate(${x(place[across])},${y(place[down])})`)
      .attr('data-name', point => `cell ${point.point}`).attr('data-value', point => point[metric]);
  box(cells, 0, 0, x.bandwidth(), y.bandwidth(), point => d3.interpolateBlues(shade(point[metric])));
  tooltip(cells, point => `${baseName(point.workload)} ${point.settings}: ${format(point[metric])}`);
  if (x.bandwidth() > 40) {
    label(cells, x.bandwidth() / 2, y.bandwidth() / 2, point => format(point[metric]), 'middle',
          point => (shade(point[metric]) > 0.6 ? '#fff' : INK));
  }
  for (const value of ticksOf(x, Math.floor((width - left) / 60))) {
    label(svg, x(value) + x.bandwidth() / 2, bottom + 13, baseName(value), 'middle', MUTED);
  }
  for (const value of y.domain()) {
    label(svg, left - 6, y(value) + y.bandwidth() / 2, shorten(baseName(value), Math.floor((left - 20) / LETTER_WIDTH)), 'end', MUTED);
  }
  label(svg, (left + width) / 2, bottom + 33, across, 'middle');
  label(svg, -bottom / 2, 8, down, 'middle').attr('transform', 'rotate(-90)');
}

function sweepPage(page, redraw) {
  const [sweep] = DATA.about, points = DATA.points.map(point => ({...point, place: placeOfPoint(point)}));
  heading(page, `Sweep ${sweep.sweep}`,
          `${baseName(sweep.file)} · ${distinct(points.map(point => baseName(point.gpu))).join(', ')} · ` +
          `${whole(points.filter(point => point.status === 'ok').length)} of ${counted(sweep.points, 'point')} ended well`);
  if (!points.length) return;
  const axes = sweepAxes(points), keys = [...axes.keys()], controls = page.append('div');
  menu(controls, 'Show', Object.keys(SWEEP_METRICS), sweepChoice, 'metric', redraw, key => SWEEP_METRICS[key].title);
  menu(controls, 'along', keys, sweepChoice, 'across', redraw);
  const others = keys.filter(key => key !== sweepChoice.across);
  if (others.length) menu(controls, 'for each', others, sweepChoice, 'down', redraw);
  const held = others.filter(key => key !== sweepChoice.down);
  for (const key of held) menu(controls, `with ${key}`, axes.get(key), sweepHeld, key, redraw, baseName);

  const shown = points.filter(({place}) => held.every(key => place[key] === sweepHeld[key])), cards = cardGrid(page);
  curvesCard(cards, shown, axes, sweepChoice);
  if (others.length) heatMapCard(cards, shown, axes, sweepChoice);
  table(card(cards, 'points', 'Points', '', true), [
    numberColumn('Run', 'run_id'), ...keys.map(key => ({title: key, text: row => baseName(row.place[key])})),
    {...textColumn('Status', 'status'), bad: row => row.status !== 'ok'},
    ...Object.entries(SWEEP_METRICS).map(([key, {title, format}]) => numberColumn(title, key, format)),
  ], points).attr('title', row => `${row.workload} on ${row.gpu} ${row.settings}`);
}
