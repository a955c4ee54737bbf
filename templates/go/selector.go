package main

import (
	"strings"

	"ocarina-plugin/ocarina"
)

func init() {
	ocarina.Selector("__WORD__", wordAt)
}

func wordAt(position int, subject ocarina.Value) (string, error) {
	words := strings.Fields(subject.Text)
	if position >= len(words) {
		return "", ocarina.ErrNoMatch
	}
	return words[position], nil
}
