// A row for each warp of the watched SM: when it issued, and why it waited in between.
'use strict';

const ALL_LANES = 0xffffffff;
const warpName = event => `${event.block}.${event.warp}`;
const maskText = event => (event.stall ? '' : event.mask.toString(16).padStart(8, '0'));

function pipelineChart(section, warps) {
  const first = d3.min(DATA.events, event => event.cycle), end = d3.max(DATA.events, event => event.cycle + event.cycles);
  const step = 14, left = 110, width = Math.max(contentWidth(section) - 16, left + 4 * (end - first));
  const {svg} = canvas(section, step * warps.size + 22, section.append('div').attr('class', 'scroll'), width);
  const x = d3.scaleLinear().domain([first, end]).range([left, width - 20]);
  const stalls = distinct(DATA.events.map(event => event.stall).filter(Boolean));
  const stallColour = d3.scaleOrdinal(stalls, [...d3.schemeSet3.slice(2), ...d3.schemePastel1]);
  const colourOf = event => (event.stall ? stallColour(event.stall) : event.mask === ALL_LANES ? INK : '#b42318');
  for (const tick of x.ticks(width / 100).filter(Number.isInteger)) label(svg, x(tick), 8, whole(tick), 'middle', MUTED);
  [...warps].forEach(([name, events], i) => {
    const top = 20 + step * i;
    label(svg, 0, top + step / 2, `S${events[0].sub_core} warp ${name}`).attr('font-size', 11);
    const marks = box(svg.append('g').selectAll('rect').data(events).enter(), event => x(event.cycle), top + 1,
                      event => x(event.cycles) - x(0) - 0.5, step - 2, colourOf);
    tooltip(marks, event => `Cycle ${event.cycle}: ${event.stall ? `${words(event.stall)} for ${event.cycles}` :
                                                                   `mask ${maskText(event)}`}\n${event.text}`);
  });
  legend(svg, [{name: 'issued, all lanes', colour: INK}, {name: 'issued, some lanes', colour: '#b42318'},
               ...stalls.map(stall => ({name: words(stall), colour: stallColour(stall)}))]);
}

function pipelineCard(cards) {
  const [{sm, launch, kernel}] = DATA.events, warps = groupBy(DATA.events, warpName), state = {};
  const section = card(cards, 'pipeline', `Pipeline of SM ${sm}`,
                       `Launch ${launch}, ${kernel}. S is the warp's scheduler; point at a mark for its instruction.`, true);
  pipelineChart(section, warps);
  redrawable(section.append('div'), (element, redraw) => {
    menu(element, 'Follow warp', [...warps.keys()], state, 'warp', redraw);
    table(element, [
      numberColumn('Cycle', 'cycle'),
      {title: 'Did', text: event => (event.stall ? `waited ${event.cycles}: ${words(event.stall)}` : event.opcode)},
      {title: 'Active mask', kind: 'mask', text: maskText, bad: event => !event.stall && event.mask !== ALL_LANES},
      {title: 'Instruction', kind: 'code', text: event => (event.stall ? '' : event.text)},
    ], warps.get(state.warp));
  });
}

// The steps of `warpsim follow`: a row for each register, and a column for each lane.
function followCard(cards) {
  const [{launch, block, warp}] = DATA.steps;
  const brief = (value = '') => value.replace(/^0x[0-9a-f]+(?=[0-9a-f]{4}$)/, '…');
  const rows = DATA.steps.flatMap(step => {
    const registers = JSON.parse(step.registers).map(([register, lanes]) => ({register, lanes}));
    return [{...step, lanes: {}, ...registers[0]}, ...registers.slice(1)];
  });
  table(card(cards, 'follow', `Warp ${block}.${warp}, instruction by instruction`,
             `Launch ${launch}. Each shows the registers that it wrote or, if it wrote none, those that it read. ` +
             'Point at a row for whole addresses.', true), [
    numberColumn('Step', 'step'),
    {title: 'Active mask', kind: 'mask', text: row => row.text && maskText(row), bad: row => row.mask < ALL_LANES},
    {title: 'Instruction', kind: 'mask', text: row => row.text},
    {title: 'Register', kind: 'mask', text: row => row.register},
    ...d3.range(32).map(lane => ({title: lane ? lane : 'Lane 0', kind: 'number', text: row => brief(row.lanes[lane])})),
  ], rows).attr('title', row => Object.values(row.lanes).join(' '));
}
