// A plan's page: its head, the filters, one of four views, and a panel at the side.

const views = {graph: 'Graph', columns: 'Columns', timeline: 'Timeline', changes: 'Changes'};
const currentView = () => (Object.hasOwn(views, route.view) ? route.view : 'graph');

// planNow is the time at which the plan is shown.
const planNow = () => (route.at ? +new Date(app.plan.at) : now());

const diamond = 'm0 -4.5l4.5 4.5l-4.5 4.5l-4.5 -4.5z';
const criticalMark = () => h('span.diamond', {title: 'On the critical path'}, drawing('M0 0' + diamond));

// absentPlan stands in for a plan that is being read, or cannot be.
function absentPlan() {
  if (!app.error) return h('div.absent', empty('Reading the plan…'));
  if (route.at) return h('div.absent', h('a.button', {href: linkTo({at: ''})}, 'Back to latest'));
  return h('div.absent', h('a.button', {href: '#'}, 'Back to the overview'));
}

function planHead(plan) {
  const tab = ([name, text]) =>
    h('a', {href: linkTo({view: name}), 'aria-current': current(name === currentView())}, text);
  return h(
    'div.head',
    h(
      'div.line',
      h('h1', {title: plan.title}, plan.title || plan.id),
      planBadge(plan),
      h('span.meta', spending(plan.usage)),
    ),
    progress(plan.counts),
    h('nav.tabs', {'aria-label': 'Views'}, Object.entries(views).map(tab)),
  );
}

function planView(plan, matching) {
  const view = currentView();
  if (route.at && app.error && !isRouteCommit(plan.revision)) return empty('The plan cannot be shown at this commit.');
  if (plan.tasks.length === 0 && view !== 'timeline') return empty('This plan has no tasks.');
  const draw = {graph: graphView, columns: columnsView, timeline: timelineView, changes: changesView}[view];
  return draw(plan, matching);
}

function teamPanel(plan) {
  return h(
    'aside.side',
    {key: 'team'},
    route.at && empty('This side shows the present.'),
    needsPanel(app.overview.needs.filter(need => need.plan === plan.id)),
    agentsPanel(app.overview),
    app.dossier && !app.dossier.id && records(app.dossier),
  );
}

function planPage(plan) {
  const matching = matchingTasks(plan);
  return h(
    'main.planned',
    {key: `plan ${plan.id}`, class: route.task && route.wide && 'wide'},
    h(
      'div.work',
      planHead(plan),
      canAct() && planActions(),
      filterBar(plan, matching),
      planView(plan, matching),
      app.timeline && scrubber(app.timeline),
    ),
    route.task ? taskPanel(plan) : teamPanel(plan),
  );
}
