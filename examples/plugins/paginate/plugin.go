// The step `all_pages`: calls a tool until it has no next page, and joins the items of all pages.
package main

import (
	"encoding/json"
	"fmt"
	"maps"

	"ocarina-plugin/ocarina"
)

func init() {
	ocarina.Step("all_pages", allPages)
}

// Raw JSON keeps the order of keys and the digits of numbers.
type fields = map[string]json.RawMessage

type pagingConfig struct {
	Tool, Items, Next, Cursor string
	Args                      fields
}

func allPages(config pagingConfig) ([]json.RawMessage, error) {
	args := fields{}
	maps.Copy(args, config.Args)
	all := []json.RawMessage{}
	seen := map[string]bool{}
	for {
		output, err := ocarina.CallTool(config.Tool, args)
		if err != nil {
			return nil, err
		}
		var page fields
		var items []json.RawMessage
		if output.Decode(&page) != nil || json.Unmarshal(page[config.Items], &items) != nil {
			return nil, fmt.Errorf("the page has no list under `%s`: %.200s", config.Items, output.Text)
		}
		all = append(all, items...)

		cursor := string(page[config.Next])
		if cursor == "" || cursor == "null" {
			return all, nil
		}
		if seen[cursor] {
			return nil, fmt.Errorf("`%s` repeats the cursor %s", config.Tool, cursor)
		}
		seen[cursor] = true
		args[config.Cursor] = page[config.Next]
	}
}
