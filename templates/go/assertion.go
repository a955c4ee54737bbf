package main

import (
	"fmt"
	"strings"

	"ocarina-plugin/ocarina"
)

func init() {
	ocarina.Assertion("__WORD__", atMostWords)
}

func atMostWords(limit int, subject ocarina.Value) (ocarina.Verdict, error) {
	words := len(strings.Fields(subject.Text))
	return ocarina.Verdict{
		Passed:   words <= limit,
		Expected: fmt.Sprintf("at most %d words", limit),
		Actual:   fmt.Sprint(words),
	}, nil
}
