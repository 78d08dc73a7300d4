// A plan's page: its head, the filters, one of three views, and a panel at the side.

const views = {graph: 'Graph', columns: 'Columns', timeline: 'Timeline'};
const currentView = () => Object.hasOwn(views, route.view) ? route.view : 'graph';

// planNow is the time at which the plan is shown.
const planNow = () => route.at ? +new Date(app.plan.at) : now();

function filterBar(plan, matching) {
  const choice = (name, all, options) => (options.length > 0 || !!route[name]) &&
    h('select', {key: name, 'aria-label': `Filter by ${name}`, value: route[name] ?? '', onchange: e => go({[name]: e.target.value})},
      h('option', {value: ''}, all),
      [...new Set([...options, route[name]])].filter(Boolean).sort().map(value => h('option', {key: value, value}, value)));
  const chip = (state, ...content) => h('button.chip', {
    key: state, class: state, 'aria-pressed': String(route.state === state), onclick: () => go({state: route.state === state ? '' : state}),
  }, content);
  return h('div.filters', {role: 'search'},
    h('input', {id: 'search', type: 'search', placeholder: 'Filter tasks  /', 'aria-label': 'Filter tasks', value: route.q ?? '',
      oninput: e => go({q: e.target.value})}),
    choice('agent', 'Any agent', [...plan.tasks.map(task => task.holder), ...app.timeline?.tenures.map(t => t.agent) ?? []].filter(Boolean)),
    choice('label', 'Any label', plan.tasks.flatMap(task => task.labels ?? [])),
    h('div.chips', tally(plan.counts).map(([state, n]) => chip(state, glyph(state), states[state].name, h('b', number(n)))),
      plan.critical.size > 0 && chip('critical', criticalMark(), 'Critical path', h('b', number(plan.critical.size)))),
    isFiltered() && h('button.clear', {onclick: () => go(filters)}, `${number(matching.length)} of ${number(plan.tasks.length)} · Clear`));
}

const diamond = 'm0 -4.5l4.5 4.5l-4.5 4.5l-4.5 -4.5z';
const criticalMark = () => h('span.diamond', {title: 'On the critical path'}, drawing('M0 0' + diamond));

// absentPlan stands in for a plan that is being read, or cannot be.
const absentPlan = () => h('div.absent', !app.error ? empty('Reading the plan…') :
  route.at ? h('a.button', {href: linkTo({at: ''})}, 'Back to latest') : h('a.button', {href: '#'}, 'Back to the overview'));

function planPage(plan) {
  const matching = matchingTasks(plan), view = currentView();
  const draw = {graph: graphView, columns: columnsView, timeline: timelineView}[view];
  return h('main.planned', {key: plan.id},
    h('div.work',
      h('div.head',
        h('div.line', h('h1', {title: plan.title}, plan.title || plan.id), planBadge(plan), h('span.meta', spending(plan.usage))),
        progress(plan.counts),
        h('nav.tabs', {'aria-label': 'Views'}, Object.entries(views).map(([name, text]) =>
          h('a', {href: linkTo({view: name}), 'aria-current': name === view && 'page'}, text)))),
      filterBar(plan, matching),
      route.at && app.error && plan.revision !== route.at ? empty('The plan cannot be shown at this commit.') :
        plan.tasks.length || view === 'timeline' ? draw(plan, matching) : empty('This plan has no tasks.'),
      app.timeline && scrubber(app.timeline)),
    route.task ? taskPanel(plan) : h('aside.side', {key: 'team'},
      route.at && empty('This side shows the present.'),
      needsPanel(app.overview.needs.filter(need => need.plan === plan.id)), agentsPanel(app.overview),
      app.dossier && !app.dossier.id && records(app.dossier)));
}
