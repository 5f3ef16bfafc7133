// The report on a validation: simulated against measured.
'use strict';

const validationChoice = {};

function scatterCard(cards, name, pairs) {
  const drawn = pairs.filter(pair => pair.measured > 0 && pair.simulated > 0), zeros = pairs.length - drawn.length;
  const section = card(cards, 'scatter', 'Simulated against measured', 'A dot for each launch; the line is a perfect match. ' +
                       (zeros ? `Not shown: ${counted(zeros, 'launch', 'launches')} with a value of 0.` : ''));
  if (!drawn.length) return;
  const scale = logScale(drawn.flatMap(pair => [pair.measured, pair.simulated]));
  const {svg, at} = plot(section, {scale, title: `Measured ${name}`, format: compact},
                         {scale: scale.copy(), title: `Simulated ${name}`, format: compact}, 400);
  stroke(svg, scale.domain().map(value => at(value, value)), MUTED, 1);
  for (const pair of drawn) {
    dot(svg, at(pair.measured, pair.simulated), BLUE, pair.kernel, pair.simulated,
        `${baseName(pair.workload)}, ${pair.kernel}: ${signedPercent(pair.error)}`).attr('fill-opacity', 0.4);
  }
}

function validationPage(page, redraw) {
  const [validation] = DATA.about;
  heading(page, `Validation of ${baseName(validation.gpu)}`, `Validation ${validation.validation_id} · against ${validation.against}`);
  facts(page, [
    ['Mean error', finePercent(validation.error)], ['Bias', signedPercent(validation.bias)],
    ['Correlation', orBlank(d3.format('.4f'))(validation.correlation)], ['Workloads', whole(validation.workloads)],
    ['Launches', whole(validation.launches)],
  ]);
  for (const {workload, failure} of DATA.workloads.filter(row => row.failure)) finding(page, `${workload}: ${failure}`);
  const figures = groupBy(DATA.pairs, pair => pair.name);
  if (figures.size) menu(page, 'Compare', [...figures.keys()], validationChoice, 'name', redraw);
  const cards = cardGrid(page), pairs = figures.get(validationChoice.name) || [];
  scatterCard(cards, validationChoice.name, pairs);
  const errors = DATA.workloads.filter(row => row.error !== null).map(
      ({workload, error}) => ({name: baseName(workload), value: error, text: finePercent(error), colour: BLUE}));
  if (errors.length) barChart(card(cards, 'errors', 'Error by workload', 'In cycles, whichever figure is compared.'), errors);
  const workload = {title: 'Workload', text: row => baseName(row.workload)};
  table(card(cards, 'launches', 'Launches', 'Worst first.', true), [
    workload, textColumn('Kernel', 'kernel'), numberColumn('Launch', 'launch'), numberColumn('Measured', 'measured'),
    numberColumn('Simulated', 'simulated'), numberColumn('Error', 'error', signedPercent),
  ], pairs.sort((a, b) => Math.abs(b.error) - Math.abs(a.error)));
  if (!DATA.unmatched.length) return;
  table(card(cards, 'unmatched', 'Launches without a match', '', true),
        [workload, textColumn('Only', 'side'), numberColumn('Number', 'number'), textColumn('Kernel', 'kernel')], DATA.unmatched);
}
