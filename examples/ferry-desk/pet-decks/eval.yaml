defaults:
  timeout: 90
  max_steps: 6

tasks:
  - name: dog
    instruction: On which deck does my dog travel at Harrowmere Ferries?
    graders:
      - { type: output, matches: 'amber\W?4', ignore_case: true }
  - name: cat
    instruction: I am taking a cat on Harrowmere Ferries. Which deck does it go on?
    graders:
      - { type: output, matches: 'cobalt\W?7', ignore_case: true }
  - name: horse
    instruction: Which deck is for a horse at Harrowmere Ferries?
    graders:
      - { type: output, matches: 'sienna\W?2', ignore_case: true }
