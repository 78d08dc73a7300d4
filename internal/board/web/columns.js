// The tasks in a column for each state.

// standing says in a few words who has a task, or why nobody does.
function standing(task) {
  if (task.holder)
    return [task.holder, task.stage, task.items && `${task.ticked ?? 0}/${task.items}`].filter(Boolean).join(' · ');
  if (task.done_by) return `by ${task.done_by}`;
  if (task.reason) return task.reason;
  const waits = task.blocked_by ?? [];
  return waits.length
    ? `waits for ${app.plan.byID.get(waits[0])?.title ?? waits[0]}${waits.length > 1 ? ` +${waits.length - 1}` : ''}`
    : (task.stage ?? '');
}

const taskLink = task => ({
  key: task.id,
  class: stateOf(task),
  href: linkTo({task: task.id}),
  'data-task': task.id,
  'aria-current': current(task.id === route.task),
});

function card(plan, task) {
  return h(
    'a.card',
    {...taskLink(task), 'data-stop': true},
    h('div.line', mark(stateOf(task)), h('span.id', task.id), plan.critical.has(task.id) && criticalMark()),
    h('div.title.clamp', prose(task.title)),
    standing(task) && h('div.meta.clamp', standing(task)),
    task.items > 0 && bar([['claimed', task.ticked ?? 0]], task.items),
    task.expires_at && h('div.meta', timeLeft(task.expires_at, planNow())),
    task.labels &&
      h(
        'div.labels',
        task.labels.map(label => h('span', label)),
      ),
  );
}

function columnsView(plan, matching) {
  const always = ['ready', 'claimed', 'verified'];
  if (!matching.length) return empty('No task matches the filters.');
  return h(
    'div.columns',
    {key: 'columns'},
    Object.keys(states).map(state => {
      const tasks = matching.filter(task => stateOf(task) === state);
      return (
        (tasks.length > 0 || (always.includes(state) && !isFiltered())) &&
        h(
          'section.column',
          {key: state, class: state},
          heading([glyph(state), states[state].name], tasks.length),
          h(
            'div.cards',
            paged(
              state,
              tasks,
              30,
              task => card(plan, task),
              tasks.findIndex(task => task.id === route.task),
            ),
          ),
        )
      );
    }),
  );
}
