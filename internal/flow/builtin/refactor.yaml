name: refactor
about: Pin the behaviour down, then change only the structure
for: task
stages:
  - name: characterize
    role: tester
    prompt: |
      Make sure that tests pin down what the code in {{id}} does today, quirks included, and add those that are missing.
      List them all under "files".
    produces: characterization
    schema:
      type: object
      required: [summary, files]
      properties:
        summary: {type: string, minLength: 1}
        files: {type: array, minItems: 1, items: {type: string, minLength: 1}}
    tests: pass

  - name: refactor
    role: coder
    prompt: |
      Change the structure and no behaviour, meeting every finding of a review. Leave the test files as they are.
    reads: [characterization, review]
    produces: refactor
    schema:
      type: object
      required: [summary]
      properties:
        summary: {type: string, minLength: 1}
    tests: pass
    keeps: characterize

  - name: verify
    role: reviewer
    prompt: |
      Check that behaviour is unchanged, and that the structure is what the task asks for. Edit nothing.
    reads: [characterization, refactor]
    produces: review
    schema:
      type: object
      required: [verdict, summary]
      properties:
        verdict: {enum: [approve, revise]}
        summary: {type: string, minLength: 1}
        findings: {type: array, items: {type: string, minLength: 1}}
    tests: pass
    keeps: characterize
    next: {approve: end, revise: refactor}
