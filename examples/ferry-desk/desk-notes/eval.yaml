defaults:
  timeout: 90
  max_steps: 6

tasks:
  - name: car
    instruction: At which gate does a car board Harrowmere Ferries?
    graders:
      - { type: output, matches: 'larch\W?12', ignore_case: true }
  - name: bicycle
    instruction: Which Harrowmere Ferries gate is for bicycles?
    graders:
      - { type: output, matches: 'rowan\W?65', ignore_case: true }
  - name: lorry
    instruction: I drive a lorry. Which gate do I use at Harrowmere Ferries?
    graders:
      - { type: output, matches: 'alder\W?39', ignore_case: true }
