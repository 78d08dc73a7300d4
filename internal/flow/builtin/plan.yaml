name: plan
about: From a goal to a validated plan
for: plan
stages:
  - name: clarify
    role: clarifier
    prompt: |
      Read the code that "{{title}}" touches, and find what the goal leaves open.
      Ask only what would change the design, with the verdict "ask". Decide the rest yourself, and list those assumptions.
      With no question left, the verdict is "pass".
    produces: clarification
    schema:
      type: object
      required: [verdict, assumptions]
      properties:
        verdict: {enum: [ask, pass]}
        questions: {type: array, items: {type: string, minLength: 1}}
        assumptions: {type: array, items: {type: string, minLength: 1}}
    next: {ask: answer, pass: author}

  - name: answer
    role: person
    person: true
    prompt: |
      Answer the questions in the clarification, and correct any assumption that is wrong.
    reads: [clarification]
    produces: answers

  - name: author
    role: author
    prompt: |
      Write the plan for "{{title}}" as a Markdown document, and answer with that document alone. Meet every point of a critique.
      Start with a title and a "**Purpose:**" line. Each step is one commit's worth of work, headed like
      "## Step 2: Title {#step-2}", with "**Depends on:** #step-1" where it really needs another step, a "**Commit:**" line,
      and checkboxes under "**Tasks:**", "**Tests:**" and "**Checkpoint:**".
    reads: [clarification, answers, draft, critique]
    produces: draft
    action: draft

  - name: critic
    role: critic
    prompt: |
      Check the draft against the goal, the answers and the code. Look for missing steps, wrong dependencies, steps too large
      for one commit, and checkpoints that prove nothing. Approve only a plan that an agent could carry out without asking.
    reads: [clarification, answers, draft]
    produces: critique
    schema:
      type: object
      required: [verdict, summary]
      properties:
        verdict: {enum: [approve, revise]}
        summary: {type: string, minLength: 1}
        findings: {type: array, items: {type: string, minLength: 1}}
    action: validate
    next: {approve: end, revise: author}
