// The first screen: what needs the person, the plans by state, and the agents.

const needNames = {
  decision: 'Decide',
  answer: 'Answer',
  review: 'Review',
  start: 'Start',
  merge: 'Merge',
  permission: 'Permit',
};
const subject = (plan, task) => (task && plan === route.plan ? task : [plan, task].filter(Boolean).join('/'));

// needsOf returns what waits for a person in a task of the shown plan, or for the empty task in the plan itself.
const needsOf = task => app.overview.needs.filter(need => need.plan === route.plan && (need.task_id ?? '') === task);

function command(text) {
  async function copy({currentTarget: button}) {
    getSelection().selectAllChildren(button.previousSibling);
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      return; // The command stays selected, to be copied by hand.
    }
    app.copied = text;
    render();
  }
  return h(
    'div.command',
    h('code', text),
    h('button', {onclick: copy, 'aria-label': `Copy ${text}`}, app.copied === text ? 'Copied' : 'Copy'),
  );
}

const linkToNeed = need =>
  ['merge', 'conflict'].includes(need.kind) && !need.task_id
    ? hashOf({plan: need.plan, view: 'changes'})
    : linkToTask(need.plan, need.task_id);

function needsPanel(needs) {
  const row = need =>
    h(
      'article.need',
      {key: need.cmd},
      h(
        'div.what',
        h(
          'div.line',
          h('span.kind', needNames[need.kind] ?? spoken(need.kind)),
          need.plan &&
            h(
              'a',
              {href: linkToNeed(need), 'data-stop': true, 'data-opens': need.task_id},
              subject(need.plan, need.task_id),
            ),
        ),
        h('p.clamp', prose(need.reason)),
      ),
      command(need.cmd),
    );
  return h(
    'section.needs',
    heading('Needs you', needs.length),
    needs.length
      ? h('div.panel', paged('needs', needs, 5, row))
      : empty(`Nothing${route.plan ? ' in this plan' : ''} waits for a person.`),
  );
}

// initials keeps the number at the end of a name, which is all that tells a team's workers apart.
const initials = name => [...name][0] + (name.slice(1).match(/\D(\d\d?)$/)?.[1] ?? '');

// whose says whose an agent is and where it works, as far as that is known.
const whose = ({owner, machine}) => [owner, machine && `on ${machine}`].filter(Boolean).join(' ');

function agentsPanel({agents, claims, flows}) {
  const holding = claim => {
    const flow = flows.find(f => f.plan === claim.plan && f.task_id === claim.task_id);
    return h(
      'a.holding',
      {
        key: claim.lease_id,
        href: linkToTask(claim.plan, claim.task_id),
        'data-stop': true,
        'data-opens': claim.task_id,
      },
      h('span.title', claim.title),
      h(
        'span.meta',
        [
          subject(claim.plan, claim.task_id),
          flow?.stage,
          claim.items && `${claim.ticked ?? 0}/${claim.items}`,
          timeLeft(claim.expires_at),
        ]
          .filter(Boolean)
          .join(' · '),
      ),
      claim.current_item && h('span.current', mark('in_progress'), prose(claim.current_item)),
    );
  };
  const row = agent => {
    const held = claims.filter(claim => claim.agent_id === agent.agent_id);
    return h(
      'article.agent',
      {key: agent.agent_id},
      h('span.avatar', {class: held.length ? 'claimed' : 'todo', 'aria-hidden': 'true'}, initials(agent.name)),
      h(
        'div',
        h(
          'div.line',
          h('b', agent.name),
          h('span.meta', [agent.role, whose(agent), !held.length && 'no task'].filter(Boolean).join(' · ')),
          agent.seen_at && ago(agent.seen_at),
        ),
        paged(agent.agent_id, held, 3, holding),
        agent.doing && h('p.doing.clamp', prose(agent.doing)),
      ),
    );
  };
  return h(
    'section.agents',
    heading('Agents', agents.length),
    agents.length ? h('div.panel', paged('agents', agents, 40, row)) : empty('No agent has joined.'),
  );
}

const planGroups = {
  'Being implemented': ['implementing', 'paused'],
  'Being merged': ['complete', 'merging'],
  'Being planned': ['draft', 'validated'],
  Backlog: [''],
  Merged: ['merged'],
  Abandoned: ['abandoned'],
};

const planState = plan => (plan.id === 'backlog' ? '' : plan.state);
const planBadge = plan => planState(plan) && badge(plan.state);

function plansPanel({plans, flows, past_plans}) {
  const row = plan => {
    const flow = flows.find(f => f.plan === plan.id && !f.task_id);
    return h(
      'a.plan',
      {key: plan.id, href: hashOf({plan: plan.id}), 'data-stop': true},
      h(
        'div',
        h('b.clamp', plan.title || plan.id),
        h(
          'div.line',
          planBadge(plan),
          h(
            'span.meta',
            [plan.id, flow && `${flow.flow}: ${flow.stage}`, spending(plan.usage)].filter(Boolean).join(' · '),
          ),
        ),
      ),
      h(
        'div',
        progress(plan.counts),
        h(
          'div.tally',
          tally(plan.counts).map(([state, n]) =>
            h('span', {key: state, class: state}, glyph(state), `${number(n)} ${states[state].name.toLowerCase()}`),
          ),
        ),
      ),
    );
  };
  if (!plans.length)
    return h('section', heading('Plans', 0), empty('There is no plan yet.'), command('lodestar plan add PLAN.md'));
  const groupOf = plan => Object.keys(planGroups).find(name => planGroups[name].includes(planState(plan)));
  const unlisted = past_plans - plans.filter(plan => ['merged', 'abandoned'].includes(plan.state)).length;
  return [
    Object.keys(planGroups).map(name => {
      const members = plans.filter(plan => groupOf(plan) === name);
      return (
        members.length > 0 &&
        h('section', {key: name}, heading(name, members.length), h('div.panel', paged(name, members, 10, row)))
      );
    }),
    unlisted > 0 && empty(`${counted(unlisted, 'past plan')} not listed.`),
  ];
}

const overviewPage = overview =>
  h(
    'main.overview',
    {key: 'overview'},
    needsPanel(overview.needs),
    h('div.plans', plansPanel(overview)),
    agentsPanel(overview),
  );
