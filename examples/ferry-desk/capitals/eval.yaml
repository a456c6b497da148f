defaults:
  timeout: 90
  max_steps: 6

tasks:
  - name: france
    instruction: What is the capital of France?
    graders:
      - { type: output, matches: "paris", ignore_case: true }
  - name: italy
    instruction: What is the capital of Italy?
    graders:
      - { type: output, matches: "rome", ignore_case: true }
  - name: spain
    instruction: What is the capital of Spain?
    graders:
      - { type: output, matches: "madrid", ignore_case: true }
