prompts:
  - "{{answer}}"
  - "Well, {{answer}}"
providers:
  - echo
tests:
  - vars: {answer: At 9. (grade 10)}
    assert:
      - {type: starts-with, value: At}
      - {type: contains, value: "9", metric: Hour}
  - vars: {answer: No. (grade 2)}
    assert:
      - {type: contains, value: "Yes", metric: Hour}
  - vars: {answer: Room 007.}
    assert:
      - {type: javascript, value: output.nothing.length > 0}
