// The words, marks and small pieces that every view uses.

// A glyph is a path relative to its centre, about 12 wide. Each state has its own, so colour never stands alone.
const ring = 'm-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0 -9 0';
const states = {
  todo: {name: 'To do', glyph: ring},
  blocked: {name: 'Blocked', glyph: 'm-4 -5h8l-8 10h8z'},
  held: {name: 'Held', glyph: 'm-2.5 -4.5v9m5 -9v9'},
  ready: {name: 'Ready', glyph: 'm-3 -4.5l7.5 4.5l-7.5 4.5z'},
  claimed: {name: 'Claimed', glyph: ring + 'm4.5 -4v8m1.5 -7.5v7m1.5 -6v5'},
  done: {name: 'Done', glyph: 'm-4.5 0.5l3 3l6 -7'},
  verified: {name: 'Verified', glyph: 'm-6.5 0.5l3 3l5.5 -7m-1.5 6.5l0.5 0.5l5.5 -7'},
  cancelled: {name: 'Cancelled', glyph: 'm-4 -4l8 8m0 -8l-8 8'},
  failed: {name: 'Failed', glyph: 'm-4 -4l8 8m0 -8l-8 8'},
};
const stateOf = task => (task.held ? 'held' : task.status);

// Everything else that has a state borrows the look of a task's.
const looks = {
  validated: 'ready',
  implementing: 'claimed',
  paused: 'held',
  complete: 'done',
  merging: 'claimed',
  merged: 'verified',
  abandoned: 'cancelled',
  in_progress: 'claimed',
  completed: 'verified',
  deferred: 'held',
  passed: 'verified',
  overridden: 'held',
  skipped: 'cancelled',
  approve: 'verified',
  revise: 'held',
  reject: 'failed',
  running: 'claimed',
  stopped: 'cancelled',
  finished: 'verified',
  holding: 'claimed',
  released: 'todo',
  expired: 'failed',
};
const lookOf = word => (Object.hasOwn(states, word) ? word : Object.hasOwn(looks, word) ? looks[word] : 'todo');
const spoken = word => word[0].toUpperCase() + word.slice(1).replaceAll('_', ' ');

const drawing = d => h('svg.icon', {viewBox: '-8 -8 16 16', 'aria-hidden': 'true'}, h('path', {d}));
const glyph = word => drawing('M0 0' + states[lookOf(word)].glyph);
const mark = word =>
  h('span.mark', {class: lookOf(word), role: 'img', 'aria-label': spoken(word), title: spoken(word)}, glyph(word));
const badge = word =>
  h('span.badge', {class: lookOf(word)}, glyph(word), word === 'todo' ? states.todo.name : spoken(word));
const number = n => n.toLocaleString('en');
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;
const heading = (text, count) => h('h2', text, count !== undefined && h('span.count', number(count)));
const empty = (...text) => h('p.empty', text);
const percent = share => `${(100 * share).toFixed(3)}%`;

// prose sets what stands between backticks or double asterisks in another face. The marks stay as they were written.
const prose = text =>
  text
    .split(/(`[^`\n]+`|\*\*[^*\n]+\*\*)/)
    .map((piece, i) => (i % 2 ? h(piece[0] === '`' ? 'code' : 'b', piece) : piece));

function span(ms) {
  const minutes = Math.round(ms / 60000);
  if (ms < 60000) return '<1m';
  if (minutes < 60) return `${minutes}m`;
  return minutes < 2880
    ? `${Math.floor(minutes / 60)}h ${minutes % 60}m`.replace(' 0m', '')
    : `${Math.floor(minutes / 1440)}d`;
}
const timeFormat = options => {
  let format;
  return time => (format ??= new Intl.DateTimeFormat(undefined, {hourCycle: 'h23', ...options})).format(new Date(time));
};
const clockTime = timeFormat({timeStyle: 'medium'});
const fullTime = timeFormat({dateStyle: 'medium', timeStyle: 'medium'});
const dayTime = timeFormat({month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit'});
const timeLeft = (time, from = now()) => `${span(new Date(time) - from)} left`;
function ago(time) {
  const past = now() - new Date(time);
  return h('time', {title: fullTime(time)}, past < 60000 ? 'just now' : `${span(past)} ago`);
}

// tally returns the states that tasks are in with their counts, the furthest along first.
function tally(counts) {
  const all = {...counts, blocked: counts.blocked - (counts.held ?? 0)};
  return ['verified', 'cancelled', 'done', 'claimed', 'ready', 'held', 'blocked', 'todo']
    .filter(state => all[state])
    .map(state => [state, all[state]]);
}

// bar gives every part enough room to be seen, even one task of thousands.
function bar(parts, total) {
  const rest = total - parts.reduce((sum, [, n]) => sum + n, 0);
  const sizes = parts.map(([, n]) => n && Math.max(n, total / 70));
  const whole = sizes.reduce((sum, size) => sum + size, rest);
  let end = 0;
  const segment = ([state], i) => {
    const x = percent(end / whole);
    end += sizes[i];
    return h('rect', {key: state, class: state, x, width: percent(sizes[i] / whole), height: '100%'});
  };
  return h('svg.bar', {'aria-hidden': 'true'}, parts.map(segment));
}

// progress counts as the terminal does: a task that is done can still be sent back.
const progress = counts =>
  h(
    'div.progress',
    bar(tally(counts), counts.total),
    h(
      'span',
      {title: 'Verified or cancelled'},
      h('b', number(counts.verified + counts.cancelled)),
      ` of ${number(counts.total)} closed`,
    ),
  );

function spending({cost_usd = 0, input_tokens = 0, output_tokens = 0} = {}) {
  const tokens = input_tokens + output_tokens;
  return [cost_usd && `$${cost_usd.toFixed(2)}`, tokens && counted(tokens, 'token')].filter(Boolean).join(' · ');
}

// paged draws the start of a long list, and a button for more. The item at index reach is always drawn.
const pageLengths = new Map();
function paged(name, items, step, draw, reach = -1) {
  const key = `${route.plan} ${name}`;
  const length = pageLengths.get(key) ?? step;
  const more = () => {
    pageLengths.set(key, length + 4 * step);
    render();
  };
  const drawn = items.slice(0, length).concat(reach >= length ? [items[reach]] : []);
  return [
    drawn.map(draw),
    items.length > drawn.length &&
      h('button.more', {onclick: more}, `Show more (${number(items.length - drawn.length)} left)`),
  ];
}
