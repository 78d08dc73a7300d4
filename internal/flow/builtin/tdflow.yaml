name: tdflow
about: Test first, with a test that has to fail before the code is written
for: task
stages:
  - name: spec
    role: architect
    prompt: |
      List the behaviours that {{id}} asks for, each as one case that a test can check. Change no file.
    produces: spec
    schema:
      type: object
      required: [summary, cases]
      properties:
        summary: {type: string, minLength: 1}
        cases: {type: array, minItems: 1, items: {type: string, minLength: 1}}

  - name: red
    role: tester
    prompt: |
      Write a test for each case, and no other code than it takes to compile. The tests have to fail now, because the
      behaviour is missing. List the test files under "files".
    reads: [spec, review]
    produces: red
    schema:
      type: object
      required: [summary, files]
      properties:
        summary: {type: string, minLength: 1}
        files: {type: array, minItems: 1, items: {type: string, minLength: 1}}
    tests: fail
    changes: true

  - name: green
    role: coder
    prompt: |
      Write the simplest code that makes the tests pass, and meet every finding of a review. Leave the test files as they are.
    reads: [spec, red, review]
    produces: green
    schema:
      type: object
      required: [summary]
      properties:
        summary: {type: string, minLength: 1}
    tests: pass
    keeps: red

  - name: review
    role: reviewer
    prompt: |
      Hold the tests against the cases, and the code against the task. Edit nothing. "revise" returns to the code, and
      "reject" to the tests, which then have to show a case that the code gets wrong.
    reads: [spec, red, green]
    produces: review
    schema:
      type: object
      required: [verdict, summary]
      properties:
        verdict: {enum: [approve, revise, reject]}
        summary: {type: string, minLength: 1}
        findings: {type: array, items: {type: string, minLength: 1}}
    tests: pass
    keeps: red
    next: {approve: end, revise: green, reject: red}
