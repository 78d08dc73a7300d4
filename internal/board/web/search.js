// The filters, and the list of results below the search field.

const filters = {q: '', state: '', agent: '', label: ''};
const isFiltered = () => Object.keys(filters).some(name => route[name]);
const wordsOf = text => text.toLowerCase().split(/\s+/).filter(Boolean);

// agentsOf names those who hold a task or did it.
const agentsOf = task => [task.holder, task.done_by].filter(Boolean);

function matchingTasks(plan) {
  if (!isFiltered()) return plan.tasks;
  const words = wordsOf(route.q ?? '');
  const hasWords = task => {
    const text = [task.id, task.title, agentsOf(task), task.reason, task.labels].join(' ').toLowerCase();
    return words.every(word => text.includes(word));
  };
  const hasState = task => (route.state === 'critical' ? plan.critical.has(task.id) : route.state === stateOf(task));
  return plan.tasks.filter(
    task =>
      (!route.state || hasState(task)) &&
      (!route.agent || agentsOf(task).includes(route.agent)) &&
      (!route.label || task.labels?.includes(route.label)) &&
      hasWords(task),
  );
}

// bestFirst puts an exact title or id first, then titles that begin with the search, then those that contain it.
function bestFirst(tasks) {
  const phrase = wordsOf(route.q ?? '').join(' ');
  const rank = task => {
    const title = wordsOf(task.title).join(' ');
    if (title === phrase || task.id.toLowerCase() === phrase) return 0;
    if (title.startsWith(phrase)) return 1;
    return title.includes(phrase) ? 2 : 3;
  };
  const ranked = tasks.map(task => ({task, rank: rank(task)}));
  return ranked.sort((a, b) => a.rank - b.rank).map(({task}) => task);
}

// searchKeyPressed moves through the results with the arrows. Enter in the field opens the first.
function searchKeyPressed(event) {
  const stops = $$('#search, .result');
  const index = stops.indexOf(event.target);
  if (event.isComposing) return;
  if (event.key === 'ArrowDown') stops[index + 1]?.focus();
  else if (event.key === 'ArrowUp') stops[index - 1]?.focus();
  else if (event.key === 'Enter' && index === 0) stops[1]?.click();
  else if (event.key === 'Escape') event.target.blur();
  else return;
  event.preventDefault();
  event.stopPropagation();
}

function searchResults(matching) {
  const most = 20;
  const result = task =>
    h(
      'a.result',
      {key: task.id, href: linkTo({task: task.id}), 'data-opens': task.id},
      mark(stateOf(task)),
      h('span.title', task.title),
      h('span.id', task.id),
    );
  const count =
    matching.length > most
      ? `The first ${most} of ${counted(matching.length, 'task')}`
      : counted(matching.length, 'task');
  // The list shows while the search has the focus, so pressing on it must not take the focus away.
  return h(
    'nav.results.panel',
    {'aria-label': 'Results', onmousedown: event => event.preventDefault()},
    bestFirst(matching).slice(0, most).map(result),
    h('p.meta', {role: 'status'}, matching.length > 0 ? count : 'No task matches.'),
  );
}

function filterChoice(name, anyText, options) {
  const values = [...new Set([...options, route[name]])].filter(Boolean).sort();
  if (values.length === 0) return null;
  const onchange = event => go({[name]: event.target.value});
  return h(
    'select',
    {key: name, 'aria-label': `Filter by ${name}`, value: route[name] ?? '', onchange},
    h('option', {value: ''}, anyText),
    values.map(value => h('option', {key: value, value}, value)),
  );
}

function stateChip(state, ...content) {
  const pressed = route.state === state;
  const onclick = () => go({state: pressed ? '' : state});
  return h('button.chip', {key: state, class: state, 'aria-pressed': String(pressed), onclick}, content);
}

function filterBar(plan, matching) {
  const pastHolders = app.timeline?.tenures.map(tenure => tenure.agent) ?? [];
  return h(
    'div.filters',
    {role: 'search'},
    h(
      'div.search',
      {onkeydown: searchKeyPressed},
      h('input', {
        id: 'search',
        type: 'search',
        placeholder: 'Find a task  /',
        'aria-label': 'Find a task',
        autocomplete: 'off',
        value: route.q ?? '',
        oninput: event => go({q: event.target.value}),
      }),
      route.q && searchResults(matching),
    ),
    filterChoice('agent', 'Any agent', [...plan.tasks.flatMap(agentsOf), ...pastHolders]),
    filterChoice(
      'label',
      'Any label',
      plan.tasks.flatMap(task => task.labels ?? []),
    ),
    h(
      'div.chips',
      tally(plan.counts).map(([state, n]) => stateChip(state, glyph(state), states[state].name, h('b', number(n)))),
      plan.critical.size > 0 &&
        stateChip('critical', criticalMark(), 'Critical path', h('b', number(plan.critical.size))),
    ),
    isFiltered() &&
      h(
        'button.clear',
        {onclick: () => go(filters)},
        `${number(matching.length)} of ${number(plan.tasks.length)} · Clear`,
      ),
  );
}
