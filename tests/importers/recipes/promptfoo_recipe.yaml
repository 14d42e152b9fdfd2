prompts:
  - {raw: "{{answer}}", label: plain}
  - {raw: "Well, {{answer}}", label: chatty}
providers:
  - echo
defaultTest:
  options:
    provider: openai:chat:fake-judge
tests:
  - description: hours
    metadata: {topic: visits}
    vars: {answer: At 9. (grade 10)}
    assert:
      - {type: starts-with, value: At}
      - {type: contains, value: "9"}
      - {type: contains, value: grade}
      - {type: llm-rubric, value: Is correct, metric: Correctness, threshold: 0.7}
      - {type: levenshtein, value: At 9. (grade 10), threshold: 10}
  - description: fine
    metadata: {topic: loans}
    vars: {answer: About 20 cents. (grade 7)}
    assert:
      - {type: llm-rubric, value: Is correct, metric: Correctness, threshold: 0.7}
  - description: renew
    vars: {answer: No. (grade 2)}
    threshold: 0.5
    assert:
      - {type: contains, value: "No", weight: 3}
      - {type: llm-rubric, value: Is correct, metric: Correctness, threshold: 0.7}
  - description: room
    vars: {answer: Room 007. (garbled)}
    assert:
      - {type: llm-rubric, value: Is correct, metric: Correctness, threshold: 0.7}
      - {type: javascript, value: output.nothing.length > 0}
  - description: maps
    vars: {answer: Upstairs. (grade 9)}
    assert:
      - type: assert-set
        threshold: 0.5
        metric: Directions
        assert:
          - {type: contains, value: Upstairs}
          - {type: contains, value: Lift}
      - {type: javascript, value: output.length / 100, metric: Length, weight: 0}
