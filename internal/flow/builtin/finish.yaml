name: finish
about: From a complete plan to one that is ready to merge
for: plan
stages:
  - name: audit
    role: auditor
    prompt: |
      Hold the whole branch of {{plan}} against the plan's purpose, as someone who will have to maintain it. To send work
      back, give the verdict "revise", list its ids under "tasks", and say in the summary what is wrong.
    reads: [audit, integration]
    produces: audit
    schema:
      type: object
      required: [verdict, summary]
      properties:
        verdict: {enum: [approve, revise]}
        summary: {type: string, minLength: 1}
        tasks: {type: array, items: {type: string, minLength: 1}}
    action: audit
    next: {approve: integrate, revise: audit}

  - name: integrate
    role: integrator
    prompt: |
      Make sure that {{plan}} can be merged: run "lodestar merge {{plan}} --dry-run", and "lodestar plan refresh {{plan}}" if
      the target has moved on. Do not merge. Send work back as the auditor does.
    reads: [audit]
    produces: integration
    schema:
      type: object
      required: [verdict, summary]
      properties:
        verdict: {enum: [approve, revise]}
        summary: {type: string, minLength: 1}
        tasks: {type: array, items: {type: string, minLength: 1}}
    action: integrate
    next: {approve: end, revise: audit}
