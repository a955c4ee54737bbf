package main

import (
	"errors"

	"ocarina-plugin/ocarina"
)

func init() {
	ocarina.Step("__WORD__", greet)
}

func greet(name string) (string, error) {
	if name == "" {
		return "", errors.New("there is nobody to greet")
	}
	return "Hello, " + name + "!", nil
}
