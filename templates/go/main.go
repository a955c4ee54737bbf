package main

import (
	_ "embed"

	"ocarina-plugin/ocarina"
)

//go:embed manifest.json
var manifestJSON string

func init() {
	ocarina.Manifest = manifestJSON
}

// Ocarina calls the functions that plugin.go provides, and never this.
func main() {}
