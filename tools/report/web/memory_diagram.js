// The memory hierarchy, with the bytes that crossed each link.
'use strict';

// An arrow whose width shows its share of `most`. Reads point up and are labelled on the left.
function trafficArrow(svg, x, top, bottom, name, amount, most, reads) {
  const half = 1 + 8 * Math.sqrt(amount / most), [tip, tail, head] = reads ? [top, bottom, 9] : [bottom, top, -9];
  const side = sign => [[x + sign * half, tail], [x + sign * half, tip + head], [x + sign * (half + 4), tip + head]];
  const arrow = svg.append('g').attr('data-name', name).attr('data-value', amount);
  arrow.append('polygon').attr('points', [...side(-1), [x, tip], ...side(1).reverse()].join(' '))
      .attr('fill', amount === 0 ? GRID : reads ? BLUE : ORANGE);
  label(arrow, x + (reads ? -16 : 16), (top + bottom) / 2, bytes(amount), reads ? 'end' : 'start');
  tooltip(arrow, `${name}: ${whole(amount)} bytes`);
}

function memoryCard(cards, counters) {
  const section = card(cards, 'memory', 'Memory traffic', 'Whole sectors of 32 bytes, so waste counts as traffic.');
  const sectors = (...names) => SECTOR_BYTES * d3.sum(names, name => counters[name]);
  const hitRate = (hits, misses) => (hits + misses > 0 ? `${percent(hits / (hits + misses))} of reads hit` : 'no reads');
  const shared = counters['shared.requests'] > 0 ?
      `${compact(counters['shared.requests'])} shared requests, ${compact(counters['shared.bank_conflicts'])} conflicts` :
      'no shared memory';
  const levels = [
    {name: 'SMs', detail: shared},
    {name: 'L1', detail: hitRate(sectors('l1.global_load_hits', 'l1.local_load_hits'),
                                 sectors('l1.global_load_misses', 'l1.local_load_misses')),
     read: sectors('l1.global_load_sectors', 'l1.local_load_sectors'),
     written: sectors('l1.global_store_sectors', 'l1.local_store_sectors', 'l1.global_atomic_sectors',
                      'l1.global_reduction_sectors')},
    {name: 'L2', detail: hitRate(counters['l2.read_hits'], counters['l2.read_misses']),
     read: sectors('l2.read_sectors'), written: sectors('l2.write_sectors', 'l2.atomic_sectors')},
    {name: 'DRAM', detail: `${percent(counters['utilization.dram_bandwidth'])} busy`,
     read: counters['dram.read_bytes'], written: counters['dram.write_bytes']},
  ];
  const step = 81, height = 34, most = d3.max(levels, level => Math.max(level.read, level.written)) || 1;
  const {svg, width} = canvas(section, 3 * step + height + 3);
  levels.forEach(({name, detail, read, written}, i) => {
    const top = 1 + step * i;
    box(svg, 1, top, width - 2, height, '#f4f7fc').attr('rx', 6).attr('stroke', PALE);
    label(svg, 12, top + height / 2, name).attr('font-weight', 'bold');
    label(svg, width / 2 + (width < 400 ? 20 : 0), top + height / 2, detail, 'middle');
    if (i === 0) return;
    trafficArrow(svg, width / 2 - 24, top - step + height + 3, top - 3, `${name} reads`, read, most, true);
    trafficArrow(svg, width / 2 + 24, top - step + height + 3, top - 3, `${name} writes`, written, most, false);
  });
  legend(svg, [{name: 'reads', colour: BLUE}, {name: 'writes and atomics', colour: ORANGE}]);
}
