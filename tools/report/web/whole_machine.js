// What went on around the kernels: streams and copies, and clients that shared the GPU.
'use strict';

const MOST_TRACKS = 24;
const WORK_COLOURS = {kernel: BLUE, host_to_device: ORANGE, device_to_host: PALETTE[2]};

function timelineCard(cards, run) {
  const work = [
    ...DATA.launches.map(row => ({...row, kind: 'kernel', name: `Launch ${row.launch}, ${row.kernel}`})),
    ...DATA.copies.map(row => ({...row, name: `${words(row.kind)}, ${bytes(row.bytes)}`})),
  ].filter(row => row.end_ns !== null);
  const varies = key => distinct(work.map(row => row[key])).length > 1;
  const trackOf = row => [varies('client') && `client ${row.client}`, varies('device') && `GPU ${row.device}`,
                          `stream ${row.stream}`].filter(Boolean).join(', ');
  work.sort((a, b) => a.client - b.client || a.device - b.device || a.stream - b.stream);
  const tracks = [...groupBy(work, trackOf)], shown = tracks.slice(0, MOST_TRACKS);
  if (tracks.length < 2 && !DATA.copies.length) return;

  const section = card(cards, 'timeline', 'Kernels and copies', tracks.length > MOST_TRACKS ?
      `The first ${MOST_TRACKS} of ${tracks.length} streams; "warpsim export perfetto" has them all.` :
      'A row for each stream; point at a bar for its name.', true);
  const step = 22, bottom = step * shown.length, {svg, width} = canvas(section, bottom + 22);
  const left = Math.min(width / 3, 12 + LETTER_WIDTH * d3.max(shown, ([name]) => name.length));
  const x = d3.scaleLinear().domain([0, run.total_ns || d3.max(work, row => row.end_ns)]).range([left, width - 24]);
  for (const tick of x.ticks(Math.floor(width / 110))) {
    stroke(svg, [[x(tick), 0], [x(tick), bottom]], GRID, 1);
    label(svg, x(tick), bottom + 11, duration(tick), 'middle', MUTED);
  }
  const colourOf = kind => WORK_COLOURS[kind] || PALETTE[4];
  shown.forEach(([name, rows], i) => {
    label(svg, left - 8, step * (i + 0.5), shorten(name, Math.floor(left / LETTER_WIDTH)), 'end');
    const bars = box(svg.append('g').selectAll('rect').data(rows).enter(), row => x(row.start_ns), step * i + 3,
                     row => Math.max(x(row.end_ns) - x(row.start_ns) - 1, 1), step - 6, row => colourOf(row.kind))
        .attr('data-name', row => row.name).attr('data-value', row => row.end_ns - row.start_ns);
    tooltip(bars, row => `${row.name}: ${duration(row.end_ns - row.start_ns)}`);
  });
  legend(svg, distinct(work.map(row => row.kind)).map(kind => ({name: words(kind), colour: colourOf(kind)})));
  facts(section, [['Total', duration(run.total_ns)], ['Kernels', duration(run.kernel_ns)],
                  ['Copies', duration(run.copy_ns)], ['Both at once', duration(run.overlap_ns)]]);
}

function clientsCard(cards) {
  const [{sharing, throughput, fairness}] = DATA.clients;
  const section = card(cards, 'clients', sharing === 'mps' ? 'Sharing under MPS' : 'Sharing by time slices', '', true);
  table(section, [
    numberColumn('Client', 'client'), {title: 'Workload', text: row => baseName(row.workload)},
    numberColumn('Share of SMs', 'sm_percent', value => `${figure(value || 100)}%`),
    numberColumn('Alone', 'alone_ns', duration), numberColumn('Shared', 'time_ns', duration),
    numberColumn('Slowdown', 'slowdown', twoPlaces),
  ], DATA.clients);
  facts(section, [['Throughput', twoPlaces(throughput)], ['Fairness', twoPlaces(fairness)]]);
}
