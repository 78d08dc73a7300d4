// Who held what when, the plan's commits, and the scrubber that shows the plan as it stood at one of them.

function eventIndex({events}) {
  return route.at ? events.findIndex(event => isRouteCommit(event.commit)) : events.length - 1;
}

// travel shows the plan at an event, or as it is now for the last one.
function travel({events}, index) {
  go({at: index >= events.length - 1 ? '' : events[Math.max(0, index)].commit});
}

// pastBanner stands above everything else of a plan, even a task's panel on a phone.
function pastBanner(plan) {
  return h(
    'div.banner',
    h('span', h('b', 'Viewing the past'), ' ', h('span', `${fullTime(plan.at)} · ${plan.revision.slice(0, 7)}`)),
    h('a.button', {href: linkTo({at: ''})}, 'Back to latest'),
  );
}

function scrubber(timeline) {
  const {events} = timeline;
  const index = eventIndex(timeline);
  const event = events[index];
  const step = (label, by, text) =>
    h('button', {'aria-label': label, title: label, onclick: () => travel(timeline, index + by)}, text);
  return h(
    'div.scrubber',
    {key: 'scrubber', class: route.at && 'past'},
    step('Earlier commit', -1, '‹'),
    h('input', {
      type: 'range',
      min: 0,
      max: events.length - 1,
      value: Math.max(0, index),
      'aria-label': 'Commit',
      'aria-valuetext': event?.summary,
      oninput: e => travel(timeline, +e.target.value),
    }),
    step('Later commit', 1, '›'),
    h(
      'span.moment',
      h('b', route.at ? `As of ${fullTime(event?.at ?? app.plan.at)}` : 'Latest'),
      ' ',
      h('span.meta', [(route.at ?? event?.commit)?.slice(0, 7), event?.summary].filter(Boolean).join(' · ')),
    ),
  );
}

// timeScale maps times to shares of the width and back. Long stretches in which nobody held anything are shortened.
function timeScale(spans, times) {
  const changes = [
    ...times.map(at => [at, 0]),
    ...spans.flatMap(s => [
      [s.from, 1],
      [s.to, -1],
    ]),
  ].sort((a, b) => a[0] - b[0]);
  let holders = 0;
  const stretches = [];
  for (const [i, [from, step]] of changes.entries()) {
    holders += step;
    const to = changes[i + 1]?.[0];
    if (to > from) stretches.push({from, to, idle: holders <= 0});
  }
  const longestIdle = Math.max(1000, stretches.reduce((sum, s) => sum + (s.idle ? 0 : s.to - s.from), 0) / 20);
  let total = 0;
  for (const s of stretches) {
    s.cut = s.idle && s.to - s.from > longestIdle;
    s.left = total;
    total += s.cut ? longestIdle : s.to - s.from;
    s.right = total;
  }
  const convert = (value, [a, b], [c, d]) => {
    let low = 0;
    for (let high = stretches.length - 1; low < high;) {
      const middle = (low + high) >> 1;
      if (stretches[middle][b] < value) low = middle + 1;
      else high = middle;
    }
    const s = stretches[low];
    return s ? s[c] + (s[d] - s[c]) * Math.max(0, Math.min(1, (value - s[a]) / (s[b] - s[a]))) : 0;
  };
  return {
    share: time => convert(time, ['from', 'to'], ['left', 'right']) / (total || 1),
    time: share => convert(share * total, ['left', 'right'], ['from', 'to']) || times[0],
    cuts: stretches.filter(s => s.cut),
  };
}

// lanesOf gives each agent a lane, with as many rows as it held tasks at once.
function lanesOf(spans) {
  const lanes = new Map();
  for (const s of spans) {
    if (!lanes.has(s.agent_id)) lanes.set(s.agent_id, {id: s.agent_id, name: s.agent, ends: [], spans: []});
    const lane = lanes.get(s.agent_id);
    const free = lane.ends.findIndex(end => end <= s.from);
    const row = free < 0 ? lane.ends.length : free;
    lane.ends[row] = s.to;
    lane.spans.push({...s, row});
  }
  return [...lanes.values()];
}

function lanesPanel(plan, matching, timeline) {
  const rowHeight = 30;
  const matches = new Set(matching.map(task => task.id));
  const spans = timeline.tenures.map(t => ({
    ...t,
    from: +new Date(t.from),
    to: t.outcome === 'holding' ? now() : +new Date(t.to),
  }));
  if (!spans.length) return empty('Nobody has claimed a task.');
  const scale = timeScale(
    spans,
    timeline.events.map(event => +new Date(event.at)),
  );
  const extent = s => ({
    x: percent(scale.share(s.from)),
    width: percent(Math.max(0.004, scale.share(s.to) - scale.share(s.from))),
  });
  const tenure = s => {
    const wide = scale.share(s.to) - scale.share(s.from) > 0.02;
    return h(
      'a.tenure',
      {
        href: linkTo({task: s.task}),
        tabindex: -1,
        'aria-current': current(s.task === route.task),
        class: lookOf(s.outcome) + (isFiltered() && !route.agent && !matches.has(s.task) ? ' faded' : ''),
      },
      h(
        'title',
        `${s.task}: ${plan.byID.get(s.task)?.title ?? ''}\n`,
        `${s.agent}, ${s.outcome}\n`,
        `${fullTime(s.from)}, for ${span(s.to - s.from)}`,
      ),
      h(
        'svg',
        {...extent(s), y: s.row * rowHeight + 3, height: rowHeight - 6},
        h('rect.body', {width: '100%', height: '100%', rx: 5}),
        wide && [h('path.glyph', {d: 'M12 12' + states[lookOf(s.outcome)].glyph}), h('text', {x: 24, y: 16}, s.task)],
      ),
    );
  };
  const cursor = route.at && percent(scale.share(planNow()));
  const lane = l =>
    h(
      'div.lane',
      {key: l.id},
      h('b', {title: l.name}, l.name),
      h(
        'svg',
        {
          height: l.ends.length * rowHeight,
          role: 'img',
          'aria-label': `${l.name} held ${counted(l.spans.length, 'task')}`,
        },
        scale.cuts
          .slice(0, 50)
          .map(cut =>
            h(
              'rect.cut',
              {...extent(cut), height: '100%'},
              h('title', `Idle for ${span(cut.to - cut.from)}, shortened`),
            ),
          ),
        l.spans.map(tenure),
        cursor && h('line.cursor', {x1: cursor, x2: cursor, y2: '100%'}),
      ),
    );
  const label = scale.time(1) - scale.time(0) > 864e5 || now() - scale.time(0) > 864e5 ? dayTime : clockTime;
  return h(
    'div.lanes.panel',
    h(
      'div.lane.axis',
      h('b'),
      h(
        'div',
        [0, 0.25, 0.5, 0.75, 1].map(share => h('span', label(scale.time(share)))),
      ),
    ),
    paged(
      'lanes',
      lanesOf(spans).filter(l => !route.agent || l.name === route.agent),
      30,
      lane,
    ),
  );
}

function timelineView(plan, matching) {
  const timeline = app.timeline;
  if (!timeline) return empty('Reading the history…');
  const events = timeline.events.toReversed();
  const shown = events.length - 1 - eventIndex(timeline);
  const event = e =>
    h(
      'a.event',
      {
        key: e.commit,
        href: linkTo({at: e === events[0] ? '' : e.commit}),
        'data-stop': true,
        'aria-current': current(e === events[shown]),
      },
      h('time', {title: fullTime(e.at)}, now() - new Date(e.at) > 864e5 ? dayTime(e.at) : clockTime(e.at)),
      h('span.title', e.summary),
      h('span.meta', e.agent),
    );
  const task = t =>
    h(
      'a.event',
      taskLink(t),
      mark(stateOf(t)),
      h('span.title', h('span.id', t.id), ' ', t.title),
      h('span.meta', t.holder ?? states[stateOf(t)].name),
    );
  return h(
    'div.timeline',
    {key: 'timeline'},
    h('section.who', heading('Who held what'), lanesPanel(plan, matching, timeline)),
    h(
      'section.commits',
      heading(timeline.truncated ? 'Latest commits' : 'Commits', events.length),
      h('div.panel', paged('events', events, 60, event, shown < events.length ? shown : -1)),
    ),
    h(
      'section.stood',
      heading(route.at ? 'The plan at this commit' : 'The plan now', matching.length),
      matching.length > 0
        ? h('div.panel', paged('stood', matching, 60, task))
        : empty(plan.tasks.length ? 'No task matches the filters.' : 'This plan has no tasks.'),
    ),
  );
}
