defaults:
  timeout: 90
  max_steps: 6

tasks:
  - name: storm
    instruction: A storm stopped my Harrowmere Ferries crossing. Which refund form do I use?
    graders:
      - { type: output, matches: 'gale\W?31', ignore_case: true }
  - name: illness
    instruction: Which Harrowmere Ferries refund form is for illness?
    graders:
      - { type: output, matches: 'balm\W?58', ignore_case: true }
  - name: strike
    instruction: I want a refund from Harrowmere Ferries because of a strike. Which form?
    graders:
      - { type: output, matches: 'halt\W?96', ignore_case: true }
