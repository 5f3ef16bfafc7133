// Each kernel's floating-point rate against its operations per byte, under the roofs of the GPU.
'use strict';

const FLOPS_PER_LANE = {FFMA: 2, FADD: 1, FMUL: 1, DFMA: 2, DADD: 1, DMUL: 1, HFMA2: 4, HADD2: 2, HMUL2: 2};
const SECTOR_BYTES = 32;

// Text traces spell their opcodes as PTX does.
function flopsPerLane(opcode) {
  const ptx = /^(fma|mad|add|sub|mul)\..*f(16|32|64)(x2)?$/.exec(opcode);
  if (ptx) return (['fma', 'mad'].includes(ptx[1]) ? 2 : 1) * (ptx[3] ? 2 : 1);
  return FLOPS_PER_LANE[opcode.split('.')[0]] || 0;
}

const flopsOf = kernel => 2 * countersOf(kernel)['tensor.fmas'] +
    d3.sum(rowsOf(DATA.sites, kernel), site => site.lanes * flopsPerLane(site.opcode));
const smCyclesPerSecond = () => configValue('sm.count') * configValue('sm.clock_mhz') * 1e6;

function rooflinePoint(kernel, work) {
  const counters = countersOf(kernel);
  return {
    kernel,
    counters,
    rate: work / kernel.time_ns * 1e9,
    DRAM: work / (counters['dram.read_bytes'] + counters['dram.write_bytes']),
    L2: work / SECTOR_BYTES / (counters['l2.read_sectors'] + counters['l2.write_sectors']),
  };
}

// FP32's, and those of the other pipes that the run uses.
function computeRoofs(points) {
  const uses = counter => points.some(point => point.counters[counter] > 0);
  const perLane = 2 * smCyclesPerSecond();
  return [
    {name: 'FP32', rate: perLane * configValue('fp32.lanes')},
    uses('fp64.thread_instructions') && {name: 'FP64', rate: perLane * configValue('fp64.lanes')},
    uses('fp16.thread_instructions') && {name: 'FP16', rate: 2 * perLane * configValue('fp16.lanes')},
    uses('tensor.fmas') && {name: 'FP16 tensor', rate: perLane * configValue('tensor.fp16_fma')},
  ].filter(roof => roof && roof.rate > 0);
}

// What counts as work. A run with no floating point at all is drawn by its instructions.
function rooflineWork() {
  if (DATA.kernels.some(kernel => flopsOf(kernel) > 0)) return {unit: 'FLOP', workOf: flopsOf, roofsOf: computeRoofs, about: ''};
  return {
    unit: 'Op',
    workOf: kernel => countersOf(kernel).thread_instructions,
    roofsOf: () => [{name: 'Issue', rate: 32 * configValue('sm.sub_cores') * smCyclesPerSecond()}],
    about: 'This run has no floating point, so an Op is any instruction of one thread.',
  };
}

function rooflineCard(cards, chosen) {
  const {unit, workOf, roofsOf, about} = rooflineWork(), perSecond = withUnit(`${unit}/s`);
  const points = DATA.kernels.map(kernel => rooflinePoint(kernel, workOf(kernel)))
                     .filter(point => point.rate > 0 && Number.isFinite(point.L2));
  const idle = DATA.kernels.length - points.length;
  const section = card(cards, 'roofline', 'Roofline', 'A dot for each level of memory; other kernels are hollow. ' +
                       (idle ? `Not shown: ${counted(idle, 'kernel')} with no ${about ? '' : 'floating-point work or no '}traffic. ` : '') + about);
  const roofs = roofsOf(points), peak = d3.max(roofs, roof => roof.rate);
  const levels = [
    {name: 'DRAM', colour: BLUE, rate: configValue('dram.bandwidth_gbs') * 1e9},
    {name: 'L2', colour: ORANGE,
     rate: configValue('l2.slices') * configValue('l2.read_bytes_per_cycle') * configValue('l2.clock_mhz') * 1e6},
  ];
  if (![peak, ...levels.map(level => level.rate)].every(Number.isFinite)) {
    note(section, 'This GPU is sealed, and its roofs are hidden.');
    return;
  }
  const intensities = points.flatMap(point => [point.DRAM, point.L2]).filter(Number.isFinite);
  const x = logScale([0.2, 30 * peak / levels[0].rate, ...intensities]), [least, most] = x.domain();
  const y = logScale([d3.min(levels, level => level.rate) * least, 2 * peak, ...points.map(point => point.rate)]);
  const {svg, at} = plot(section, {scale: x, title: `${unit} per byte`, format: compact},
                         {scale: y, title: `${unit} per second`, format: compact});
  for (const {name, rate} of roofs) {
    stroke(svg, [at(Math.max(least, rate / d3.max(levels, level => level.rate)), rate), at(most, rate)], INK);
    label(svg, x(most) - 4, y(rate) - 8, `${name} ${perSecond(rate)}`, 'end').attr('font-size', 11);
  }
  for (const {name, rate, colour} of levels) {
    stroke(svg, [at(least, least * rate), at(peak / rate, peak)], colour);
    for (const point of points.filter(one => Number.isFinite(one[name]))) {
      dot(svg, at(point[name], point.rate), colour, point.kernel.kernel, point.rate,
          `${point.kernel.kernel}: ${perSecond(point.rate)}, ${figure(point[name])} ${unit} per byte of ${name}`)
          .attr('fill-opacity', point.kernel === chosen ? 1 : 0.1);
    }
  }
  const own = points.find(point => point.kernel === chosen);
  if (own) label(svg, x(own.L2) + 2, y(own.rate) + 15, shorten(chosen.kernel, 24));
  legend(svg, levels.map(({name, rate, colour}) => ({name: `${name} ${withUnit('B/s')(rate)}`, colour})));
}
