rondo:
  - tool: test_client_elicitation_defaults
    answers: [{accept: {}}]
