name: spec
about: From a request to an agreed specification
for: task
stages:
  - name: intake
    role: analyst
    prompt: |
      Restate the request in {{id}}: the problem, who has it, and what is out of scope. Propose no solution yet.
    produces: intake
    schema:
      type: object
      required: [problem]
      properties:
        problem: {type: string, minLength: 1}
        users: {type: array, items: {type: string, minLength: 1}}
        out_of_scope: {type: array, items: {type: string, minLength: 1}}

  - name: clarify
    role: clarifier
    prompt: |
      Read the code that "{{title}}" touches, and find what the goal leaves open.
      Ask only what would change the design, with the verdict "ask". Decide the rest yourself, and list those assumptions.
      With no question left, the verdict is "pass".
    reads: [intake]
    produces: clarification
    schema:
      type: object
      required: [verdict, assumptions]
      properties:
        verdict: {enum: [ask, pass]}
        questions: {type: array, items: {type: string, minLength: 1}}
        assumptions: {type: array, items: {type: string, minLength: 1}}
    next: {ask: answer, pass: analyze}

  - name: answer
    role: person
    person: true
    prompt: |
      Answer the questions in the clarification, and correct any assumption that is wrong.
    reads: [clarification]
    produces: answers

  - name: analyze
    role: analyst
    prompt: |
      Study the code that the request touches. Report how it works today, the constraints, and the files involved.
    reads: [intake, clarification, answers]
    produces: analysis
    schema:
      type: object
      required: [summary]
      properties:
        summary: {type: string, minLength: 1}
        constraints: {type: array, items: {type: string, minLength: 1}}
        files: {type: array, items: {type: string, minLength: 1}}

  - name: draft
    role: author
    prompt: |
      Write the specification, meeting every point of a critique. Each acceptance criterion is something that a test or a
      person can observe.
    reads: [intake, clarification, answers, analysis, spec, critique]
    produces: spec
    schema:
      type: object
      required: [summary, requirements, acceptance]
      properties:
        summary: {type: string, minLength: 1}
        requirements: {type: array, minItems: 1, items: {type: string, minLength: 1}}
        acceptance: {type: array, minItems: 1, items: {type: string, minLength: 1}}

  - name: validate
    role: critic
    prompt: |
      Check that the specification is complete, consistent and testable, and that it solves the problem of the intake.
    reads: [intake, answers, spec]
    produces: critique
    schema:
      type: object
      required: [verdict, summary]
      properties:
        verdict: {enum: [approve, revise]}
        summary: {type: string, minLength: 1}
        findings: {type: array, items: {type: string, minLength: 1}}
    next: {approve: end, revise: draft}
