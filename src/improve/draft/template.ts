/** A suite to fill in by hand. It can be read as it is, and `--validate` then says what it lacks. */
export const TEMPLATE = `# Each task runs with the skill and without it, and the difference is the skill's effect.
#   pericia eval --validate   checks the graders, without a model
#   pericia eval              measures the skill
#   pericia triggers          tests whether it loads when it should

# Aim for eight tasks that an agent gets wrong without the skill.
tasks:
  - name: first-task
    # Ask as a user would. Leave out the rules and facts that the skill supplies.
    instruction: "TODO: ask for something that needs the skill, saved as result.md."
    # The files that the agent starts with. Nothing under evals/ ships with the skill.
    # workspace:
    #   - { src: evals/files/input.txt, dest: input.txt }
    # A script that does the task by hand, which proves that the graders can be satisfied.
    # solution: solutions/first-task.sh
    # Hold out about three tasks in eight. Edits to the skill are confirmed on them.
    # holdout: true
    graders:
      - type: file
        path: result.md
        contains: "TODO: something that only the skill supplies"
      # - { type: output, contains: "in the agent's last message" }
      # - { type: check, run: node graders/check.mjs } # passes if it exits 0
      # - { type: assertions, assertions: ["A statement for a model to judge."] }

# Aim for eight of each kind.
triggers:
  - query: "TODO: a request that needs the skill"
    should_trigger: true
  - query: "TODO: a near miss, which shares words with the description and needs something else"
    should_trigger: false
`;
