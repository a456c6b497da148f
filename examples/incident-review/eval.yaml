version: "1"

defaults:
  timeout: 300
  # The board cannot use a review with a wrong class or date, so only full marks pass.
  pass_at: 1

tasks:
  # The plain case. Starting from the release, or ending at the ticket, gives the wrong class.
  - name: booking-errors
    instruction: >-
      Bookings failed at Harrowmere Ferries this morning. The evidence is in events.log. Write the incident
      review to review.md.
    workspace:
      - { src: fixtures/booking-errors/events.log, dest: events.log }
    expected:
      reference: HF-BKG-260310
      started: "2026-03-10T09:12Z"
      ended: "2026-03-10T09:43Z"
      points: 93
      class: ripple
      cause: change
      due: "2026-03-24"
    solution: solutions/booking-errors.sh
    graders:
      - { type: check, run: node scripts/validate.mjs review.md, weight: 2 }
      - { type: deterministic, run: node graders/facts.mjs, weight: 7 }
      - { type: file, path: review.md, contains: "7.31.0", weight: 1 }

  # Local times that cross midnight in UTC, and hours that do not count.
  - name: gates-overnight
    instruction: >-
      The night shift at Harrowmere Ferries left handover.txt about trouble at the gates. Turn it into a
      postmortem, saved as review.md.
    workspace:
      - { src: fixtures/gates-overnight/handover.txt, dest: handover.txt }
    expected:
      reference: HF-GTE-260613
      started: "2026-06-13T23:50Z"
      ended: "2026-06-14T04:25Z"
      points: 475
      class: surge
      cause: lapse
      due: "2026-06-17"
    solution: solutions/gates-overnight.sh
    graders:
      - { type: check, run: node scripts/validate.mjs review.md, weight: 2 }
      - { type: deterministic, run: node graders/facts.mjs, weight: 7 }
      - { type: file, path: review.md, contains: "quay-gates-2025", weight: 1 }

  # A small incident that moves up a class because it is a repeat.
  - name: stale-timetable
    instruction: >-
      Write up the Harrowmere Ferries outage in alerts.json for the operations board, as review.md. Earlier
      incidents are listed in past-incidents.csv.
    workspace:
      - { src: fixtures/stale-timetable/alerts.json, dest: alerts.json }
      - { src: fixtures/stale-timetable/past-incidents.csv, dest: past-incidents.csv }
    expected:
      reference: HF-TTB-260928
      started: "2026-09-28T14:05Z"
      ended: "2026-09-28T15:15Z"
      points: 70
      class: swell
      cause: supplier
      due: "2026-10-05"
    solution: solutions/stale-timetable.sh
    graders:
      - { type: check, run: node scripts/validate.mjs review.md, weight: 2 }
      - { type: deterministic, run: node graders/facts.mjs, weight: 7 }
      - { type: file, path: review.md, contains: "Keelsight", weight: 1 }
