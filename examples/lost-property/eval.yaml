version: "1"

defaults:
  timeout: 90
  max_steps: 6

# Any dash will do in a locker's name. Naming another locker fails, so that reciting the whole list does not pass.
tasks:
  - name: phone
    instruction: A passenger left a phone on board at Harrowmere Ferries. Which lost property locker does it go in?
    solution: solutions/phone.sh
    graders:
      - { type: output, matches: 'heron\W?52', not_matches: otter|puffin|walrus, ignore_case: true }

  - name: keys
    instruction: I work at Harrowmere Ferries and found some keys on deck. Which locker should I put them in?
    solution: solutions/keys.sh
    graders:
      - { type: output, matches: 'puffin\W?83', not_matches: heron|otter|walrus, ignore_case: true }

  # The skill names neither of these two items, so the agent has to work out their kind.
  - name: scarf
    instruction: Tell me the Harrowmere Ferries lost property locker for a wool scarf.
    solution: solutions/scarf.sh
    graders:
      - { type: output, matches: 'otter\W?17', not_matches: heron|puffin|walrus, ignore_case: true }

  - name: teddy-bear
    instruction: A teddy bear was handed in as lost property at Harrowmere Ferries. Where does it go?
    solution: solutions/teddy-bear.sh
    graders:
      - { type: output, matches: 'walrus\W?46', not_matches: heron|otter|puffin, ignore_case: true }
