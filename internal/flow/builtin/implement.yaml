name: implement
about: From a task to a reviewed commit
for: task
stages:
  - name: architect
    role: architect
    prompt: |
      Decide how to do {{id}}, and change no file. Describe the approach, and list under "files" every path or glob that it
      should change.
    produces: strategy
    schema:
      type: object
      required: [approach, files]
      properties:
        approach: {type: string, minLength: 1}
        files: {type: array, minItems: 1, items: {type: string, minLength: 1}}
        risks: {type: array, items: {type: string, minLength: 1}}

  - name: code
    role: coder
    prompt: |
      Carry out the strategy, and meet every finding of a review. Tick each checklist item when it is really done.
      Do not commit. Say what you did, and how you tested it.
    reads: [strategy, review]
    produces: evidence
    schema:
      type: object
      required: [summary]
      properties:
        summary: {type: string, minLength: 1}
        tested: {type: string, minLength: 1}
    tests: pass
    expects: architect

  - name: review
    role: reviewer
    prompt: |
      Read the change itself, and hold it against the task, its acceptance criteria and the strategy. Edit nothing.
      Files that drifted from the strategy need a reason. Each finding says what to change.
    reads: [strategy, evidence]
    produces: review
    schema:
      type: object
      required: [verdict, summary]
      properties:
        verdict: {enum: [approve, revise]}
        summary: {type: string, minLength: 1}
        findings: {type: array, items: {type: string, minLength: 1}}
    tests: pass
    next: {approve: commit, revise: code}

  - name: commit
    role: committer
    prompt: |
      Word the commit for the approved change: a short imperative subject, and a body that says why. Lodestar commits with
      it, and marks the task done.
    reads: [evidence, review]
    produces: commit
    schema:
      type: object
      required: [message]
      properties:
        message: {type: string, minLength: 1}
    action: finish
