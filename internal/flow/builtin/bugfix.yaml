name: bugfix
about: Reproduce a bug in a test, fix it, and guard against its return
for: task
stages:
  - name: reproduce
    role: tester
    prompt: |
      Write a test that fails because of the bug in {{id}}, and fix nothing yet. List the test files under "files".
    produces: reproduction
    schema:
      type: object
      required: [summary, files]
      properties:
        summary: {type: string, minLength: 1}
        files: {type: array, minItems: 1, items: {type: string, minLength: 1}}
    tests: fail
    changes: true

  - name: fix
    role: coder
    prompt: |
      Find the cause of the bug and remove it, meeting every finding of a review. Leave the reproducing test as it is.
    reads: [reproduction, review]
    produces: fix
    schema:
      type: object
      required: [cause, summary]
      properties:
        cause: {type: string, minLength: 1}
        summary: {type: string, minLength: 1}
    tests: pass
    keeps: reproduce

  - name: verify
    role: reviewer
    prompt: |
      Check that the fix removes the cause, and does not only hide this one symptom. Edit nothing.
    reads: [reproduction, fix]
    produces: review
    schema:
      type: object
      required: [verdict, summary]
      properties:
        verdict: {enum: [approve, revise]}
        summary: {type: string, minLength: 1}
        findings: {type: array, items: {type: string, minLength: 1}}
    tests: pass
    keeps: reproduce
    next: {approve: regression, revise: fix}

  - name: regression
    role: tester
    prompt: |
      Add tests for the other ways in which the same cause could show. List under "files" the test files that guard against it.
    reads: [reproduction, fix]
    produces: regression
    schema:
      type: object
      required: [summary, files]
      properties:
        summary: {type: string, minLength: 1}
        files: {type: array, minItems: 1, items: {type: string, minLength: 1}}
    tests: pass
    changes: true
