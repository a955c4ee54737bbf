rondo:
  - tool: "{{item}}"
    loop: [test_mrtr_echo_state, test_mrtr_no_state]
    answers: [{accept: {confirmed: true}}]
    expect: {ends_with: -ok}
  - tool: "{{item}}"
    loop: [test_mrtr_unrelated, test_mrtr_no_result_type]
    expect: {ends_with: -ok}
