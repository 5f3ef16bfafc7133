// Cards, tables and number formats. Text from the database only ever enters the page through .text().
// Scripts load in the order of their names, and the others build on this one.
'use strict';

const DATA = JSON.parse(document.getElementById('data').textContent);

const orBlank = format => value => (Number.isFinite(value) ? format(value) : '');
const whole = orBlank(d3.format(',.0f'));
const percent = orBlank(d3.format('.0%'));
const finePercent = orBlank(d3.format('.1%'));
const signedPercent = orBlank(d3.format('+.1%'));
const decimal = orBlank(d3.format(',.1f'));
const twoPlaces = orBlank(d3.format(',.2f'));
const figure = orBlank(d3.format(',.3~r'));
const compact = orBlank(value => (Math.abs(value) < 1000 ? figure(value) : d3.format('.3~s')(value)));
const withUnit = unit => orBlank(value => d3.format('.3~s')(value).replace(/[^\d.]?$/, prefix => ` ${prefix}${unit}`));
const bytes = withUnit('B');
const duration = orBlank(ns => withUnit('s')(ns / 1e9));
const words = name => (name || '').replace(/_/g, ' ').replace(/\b(fp\d\d|int32|l[12]|dram|sm)\b/g, w => w.toUpperCase());
const baseName = path => path.split('/').pop();
const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const counted = (count, one, many = `${one}s`) => `${whole(count)} ${count === 1 ? one : many}`;
const distinct = values => [...new Set(values)];
const total = (rows, key) => d3.sum(rows, row => row[key]);

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

// The function, computed once for each argument.
function remembered(compute) {
  const results = new Map();
  return key => (results.has(key) ? results : results.set(key, compute(key))).get(key);
}

function heading(page, title, subtitle) {
  document.title = `${title} · warpsim`;
  page.append('h1').text(title);
  page.append('p').attr('class', 'note').text(subtitle);
}

const cardGrid = parent => parent.append('div').attr('class', 'cards');
const note = (parent, text) => parent.append('p').attr('class', 'note').text(text);
const finding = (parent, text) => parent.append('p').attr('class', 'finding').text(text);

function card(cards, id, title, explanation, wide = false) {
  const section = cards.append('section').attr('id', id).classed('wide', wide);
  section.append('h2').text(title);
  if (explanation) note(section, explanation);
  return section;
}

// Pairs of label and text; those with no text are left out.
function facts(parent, pairs) {
  const items = parent.append('dl').selectAll('div').data(pairs.filter(pair => pair[1])).join('div');
  items.append('dt').text(pair => pair[0]);
  items.append('dd').text(pair => pair[1]);
}

// A column has a title and text(row), and may have a kind (a CSS class), bad(row), and bar(row) from 0 to 1.
function table(parent, columns, rows) {
  const element = parent.append('div').attr('class', 'scroll').append('table');
  element.append('thead').append('tr').selectAll('th').data(columns).join('th')
      .attr('class', column => column.kind).text(column => column.title);
  const lines = element.append('tbody').selectAll('tr').data(rows).join('tr');
  for (const {text, kind, bad, bar} of columns) {
    const cells = lines.append('td').attr('class', kind).text(text);
    if (bad) cells.classed('bad', bad);
    if (bar) cells.style('background', row => `linear-gradient(90deg, #bcd3f2 ${100 * bar(row)}%, transparent 0)`);
  }
  return lines;
}

const textColumn = (title, key) => ({title, text: row => row[key]});
const numberColumn = (title, key, format = whole) => ({title, kind: 'number', text: row => format(row[key])});

// A menu that sets state[key], to its first option at the start, and then calls `changed`.
function menu(parent, title, options, state, key, changed, label = String) {
  if (!options.includes(state[key])) state[key] = options[0];
  const select = parent.append('label').text(`${title} `).append('select');
  select.selectAll('option').data(options).join('option').text(option => label(option))
      .property('selected', option => option === state[key]);
  select.on('change', () => {
    state[key] = options[select.property('selectedIndex')];
    changed();
  });
}

// Returns a function that empties the element and draws it again, having drawn it once.
function redrawable(element, draw) {
  const redraw = () => {
    const scrolled = window.scrollY;
    element.selectAll('*').remove();
    draw(element, redraw);
    window.scrollTo(0, scrolled);
  };
  redraw();
  return redraw;
}

document.addEventListener('DOMContentLoaded', () => {
  const redraw = redrawable(d3.select('main'), {run: runPage, sweep: sweepPage, validation: validationPage}[DATA.kind]);
  let width = window.innerWidth;
  window.addEventListener('resize', () => {
    if (width !== window.innerWidth) redraw();
    width = window.innerWidth;
  });
});
