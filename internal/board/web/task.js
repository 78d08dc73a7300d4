// The panel with everything about one task.

const part = (title, count, ...content) => count !== 0 && h('section', {key: title}, heading(title, count), content);
const longText = text => h('div.text', prose(text.trim()));

// latest is paged from the other end: it draws the end of a list, below the button for more.
function latest(name, items, step, draw) {
  const [drawn, more] = paged(name, items.toReversed(), step, draw);
  return [more, drawn.toReversed()];
}

function checklist(items) {
  const kinds = [...new Set(items.map(item => item.kind))];
  const settled = items.filter(item => item.state === 'completed' || item.state === 'deferred').length;
  const row = item =>
    h(
      'li.item',
      {key: item.id, 'data-state': item.state},
      mark(item.state),
      h(
        'div',
        prose(item.text),
        !['open', 'completed'].includes(item.state) &&
          h('div.meta', spoken(item.state), item.reason && `: ${item.reason}`),
      ),
    );
  // In a long list, what is in progress is also shown on top.
  const inProgress = items.length > 5 ? items.filter(item => item.state === 'in_progress') : [];
  return (
    items.length > 0 &&
    h(
      'section.checklist',
      {key: 'checklist'},
      h('h2', 'Checklist', h('span.count', `${settled}/${items.length}`)),
      inProgress.length > 0 && h('ul.now', inProgress.map(row)),
      kinds.map(kind => [
        kinds.length > 1 && h('h3', `${spoken(kind)}s`),
        h('ul', items.filter(item => item.kind === kind).map(row)),
      ]),
    )
  );
}

// These are stored as handoffs, and drawn among the questions and reasons.
const isShownElsewhere = kind => kind === 'question' || kind === 'answer' || kind.startsWith('lodestar.');

// records draws the lists that a plan has as well as a task, the newest first but for the thread.
function records({thread, handoffs, verdicts, transitions, agents = {}}) {
  const by = id => id && h('span.meta', agents[id] ?? id);
  const message = m =>
    h(
      'article.record',
      {key: m.message_id},
      h('div.line', h('b', m.from || 'A person'), m.reply_to && h('span.meta', 'in reply'), ago(m.created_at)),
      longText(m.text),
    );
  const handoff = (o, i) =>
    h(
      'details.record',
      {key: `${o.kind} ${o.revision}`, open: i === 0},
      h(
        'summary.line',
        h('b', `${o.kind} #${o.revision}`),
        o.verdict && badge(o.verdict),
        h('span.meta', o.from),
        ago(o.created_at),
      ),
      longText(o.body),
    );
  const result = r =>
    h(
      'li.item',
      mark(r.status),
      h(
        'div',
        r.name,
        h(
          'span.meta',
          ` ${r.status}`,
          r.status === 'failed' && r.severity && ` (${r.severity})`,
          r.reason && `: ${r.reason}`,
        ),
        r.output && r.status !== 'passed' && h('pre', r.output),
      ),
    );
  const verdict = (v, i) =>
    h(
      'details.record',
      {key: v.id, open: i === 0},
      h('summary.line', h('b', v.occasion), badge(v.passed ? 'passed' : 'failed'), by(v.agent_id), ago(v.at)),
      h('ul', (v.results ?? []).map(result)),
    );
  const step = s =>
    h(
      'article.record',
      {key: s.id},
      h(
        'div.line',
        h('b', s.from && s.from !== s.stage ? `${s.from} → ${s.stage}` : s.stage),
        h('span.meta', s.move),
        s.verdict && badge(s.verdict),
        by(s.agent_id),
        ago(s.at),
      ),
      [s.reason, ...(s.errors ?? []), ...(s.notes ?? [])].filter(Boolean).map(longText),
    );
  const last = transitions.at(-1);
  const documents = handoffs.filter(o => !isShownElsewhere(o.kind));
  return [
    last &&
      part(
        'Flow',
        undefined,
        h(
          'p.line',
          h('b', last.flow),
          badge(last.status),
          `at ${last.stage}`,
          last.role !== last.stage && h('span.meta', last.role),
        ),
        paged('flow', transitions.toReversed(), 5, step),
      ),
    part('Verdicts', verdicts.length, verdicts.toReversed().map(verdict)),
    part('Handoffs', documents.length, paged('handoffs', documents.toReversed(), 20, handoff)),
    part('Thread', thread.length, latest('thread', thread, 20, message)),
  ];
}

function facts(plan, task, dossier) {
  const outside = [...(dossier.blockers ?? []), ...(dossier.dependencies ?? [])];
  const link = id => {
    const other = plan.byID.get(id);
    if (other)
      return h(
        'a.pill',
        {key: id, href: linkTo({task: id})},
        mark(stateOf(other)),
        h('span', other.title, ' ', h('span.id', id)),
      );
    return h('span.pill', {key: id}, h('span', outside.find(known => known.id === id)?.title, ' ', h('span.id', id)));
  };
  const links = (name, ids) => [name, ids?.length > 0 && paged(name, ids, 12, link)];
  const code = text => text && h('code', text);
  const doing = !route.at && app.overview.agents.find(agent => agent.agent_id === dossier.lease?.agent_id)?.doing;
  return h(
    'dl',
    {key: 'facts'},
    [
      ['Claimed by', task.holder && `${task.holder} · ${timeLeft(task.expires_at, planNow())}`],
      ['Doing', doing && prose(doing)],
      ['Reason', !dossier.open_question && (task.reason || dossier.reason)],
      links('Waits for', task.blocked_by),
      links(
        'Depends on',
        task.depends_on.filter(id => !task.blocked_by?.includes(id)),
      ),
      links('Needed by', dossier.dependents),
      links('Part of', task.parent && [task.parent]),
      links('Parts', dossier.children),
      ['Labels', task.labels?.join(', ')],
      ['Priority', String(task.priority)],
      ['Done by', dossier.done_by],
      ['Verified by', dossier.verified_by],
      ['Branch', code(dossier.branch)],
      ['Commit', code(dossier.commit?.slice(0, 10))],
      ['Landed as', code(dossier.landed?.slice(0, 10))],
      ['Locks', code(dossier.locks?.join(' '))],
      ['Cost', spending(dossier.usage)],
    ].map(([term, value]) => !!value && h('div', {key: term}, h('dt', term), h('dd', value))),
  );
}

const savepoint = s =>
  s &&
  part(
    'Savepoint',
    undefined,
    h(
      'article.record',
      h('div.line', h('b', s.agent), ago(s.saved_at)),
      longText(s.summary),
      s.next_action && [h('h3', 'Next'), longText(s.next_action)],
    ),
  );

function description({description: text, description_html: html}) {
  return !!text && part('Description', undefined, html ? markdown(html) : longText(text));
}

// guidance is what else the plan tells whoever works on the task.
function guidance(dossier) {
  const texts = {
    Acceptance: dossier.acceptance_criteria?.map(text => `• ${text}`).join('\n'),
    Artifacts: dossier.artifacts,
    References: dossier.references,
    'Commit message': dossier.commit_message,
    Rollback: dossier.rollback,
  };
  return Object.entries(texts).map(([title, text]) => !!text && part(title, undefined, longText(text)));
}

// decisions draws the questions that have their answers, and the reasons of holds and rejections, the newest first.
function decisions({questions = [], reasons = []}) {
  const said = (what, {by, at, text}) => [
    h('div.line', h('b', by || 'A person'), h('span.meta', what), ago(at)),
    longText(text ?? ''),
  ];
  const question = q => h('article.record', {key: q.id}, said('asked', q), said('answered', q.answer));
  const comment = c => h('div.text', h('code', `${c.path}:${c.line}`), ' ', c.text);
  const reason = r => h('article.record', said(r.kind, r), r.comments?.map(comment));
  const answered = questions.filter(q => q.answer);
  return [
    part('Questions', answered.length, paged('questions', answered.toReversed(), 10, question)),
    part('Reasons', reasons.length, paged('reasons', reasons.toReversed(), 10, reason)),
  ];
}

// waiting draws what the task needs of a person.
function waiting(task, dossier) {
  const question = dossier.questions?.find(q => q.id === dossier.open_question);
  const needs = route.at ? [] : needsOf(task.id);
  if (question) {
    const answerable = canAct() && needs.find(need => need.question_id === question.id);
    return h(
      'section.question',
      {key: 'question'},
      h('div.line', h('b', `${question.by || 'An agent'} asks`), ago(question.at)),
      answerable ? answerForm(answerable) : [longText(question.text), needs.map(need => command(need.cmd))],
    );
  }
  return needs.map(need =>
    h('div.asks', {key: need.cmd}, need.reason !== task.reason && h('p', prose(need.reason)), command(need.cmd)),
  );
}

function taskParts(plan, task, dossier) {
  const draft = canAct() && waitsForReview(task) ? draftOf(task.id) : undefined;
  const notBegun = ['todo', 'ready', 'blocked'].includes(task.status) && !shownDiff(task.id)?.files?.length;
  return [
    waiting(task, dossier),
    description(dossier),
    facts(plan, task, dossier),
    savepoint(dossier.savepoint),
    checklist(dossier.checklist),
    !notBegun && changesSection(task.id, draft),
    guidance(dossier),
    decisions(dossier),
    records(dossier),
    canAct() && taskActions(task, dossier),
  ];
}

function taskPanel(plan) {
  const task = plan.byID.get(route.task);
  const dossier = app.dossier?.id === route.task && app.dossier;
  return h(
    'aside.side.detail',
    {key: `task ${route.task}`, 'aria-label': 'Task', tabindex: -1},
    h(
      'div.line.top',
      task && badge(stateOf(task)),
      h('span.id', route.task),
      plan.critical.has(route.task) && criticalMark(),
      h('span.gap'),
      h('button.widen', {onclick: toggleWidth, title: 'Widen or narrow (w)'}, route.wide ? 'Narrow' : 'Widen'),
      h('a.close', {href: linkTo({task: ''}), 'aria-label': 'Close', title: 'Close (Esc)'}, glyph('cancelled')),
    ),
    task ? h('h1', prose(task.title)) : empty(`The plan has no such task${route.at ? ' at this commit' : ''}.`),
    task && dossier && taskParts(plan, task, dossier),
  );
}
