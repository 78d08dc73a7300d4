project:
  name: Café search
  default_branch: main
tasks:
  A-1:
    title: Index the names
    description: Keep it in memory.
    acceptance_criteria:
      - Finds a table
    labels: [search]
    locks:
      - index/**
    priority: 1
    status: verified
  A-2:
    title: Serve it
    depends_on:
      - A-1
    priority: 20
    status: ready
  A-3:
    title: Print it
    status: deleted
features:
  launch:
    - A-2
