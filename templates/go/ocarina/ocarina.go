// Package ocarina connects a plugin's functions to Ocarina: JSON is decoded and errors are mapped here.
package ocarina

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unsafe"
)

// Manifest is the text of manifest.json.
var Manifest string

// Value is a step's output, a part grabbed from it, or a variable.
type Value struct {
	Text string
	JSON string
}

// Decode reads the JSON form. In an `any`, a number arrives as a json.Number, with every digit.
func (value Value) Decode(into any) error {
	decoder := json.NewDecoder(strings.NewReader(value.JSON))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// Verdict is an assertion's answer. Expected completes "expected …", and Actual "got …".
type Verdict struct {
	Passed   bool
	Expected string
	Actual   string
	Notes    []string
}

// Uses lists the variables that a config reads and writes.
type Uses struct {
	Reads  []string `json:"reads,omitempty"`
	Writes []string `json:"writes,omitempty"`
}

// ErrNoMatch is what a selector returns when nothing matched.
var ErrNoMatch = errors.New("nothing matched")

// Assertion gives the function for an assertion in manifest.json.
func Assertion[C any](name string, check func(C, Value) (Verdict, error)) {
	provide("assertion", name, check)
}

// Selector gives the function for a selector in manifest.json.
func Selector[C, T any](name string, pick func(C, Value) (T, error)) {
	provide("selector", name, pick)
}

// Step gives the function for a step kind in manifest.json.
func Step[C, T any](name string, run func(C) (T, error)) {
	provide("step", name, func(config C, _ Value) (T, error) { return run(config) })
}

// Inspector is optional. It sees a config before the run, to refuse it or to say what it uses.
func Inspector[C any](name string, inspect func(C) (Uses, error)) {
	provide("inspector", name, func(config C, _ Value) (Uses, error) { return inspect(config) })
}

// Variable reads one of the rondo's variables.
func Variable(name string) (value Value, isSet bool) {
	hostVariable(name, unsafe.Pointer(&area))
	return liftValue(tag() == 1), tag() == 1
}

// Response reads one fact about the step's call.
func Response(field string, into any) (isKnown bool, err error) {
	hostResponse(field, unsafe.Pointer(&area))
	if tag() == 0 {
		return false, nil
	}
	return true, Value{JSON: lift(1)}.Decode(into)
}

// Log tells the user something. The level is "debug", "info" or "warn".
func Log(level, text string) {
	hostLog(level, strings.ToValidUTF8(text, "\uFFFD"))
}

// CallTool calls a tool as a `tool:` step would.
func CallTool(tool string, args any) (Value, error) {
	err := send(args, func(encoded string) { hostCallTool(tool, encoded, unsafe.Pointer(&area)) })
	return liftValue(err == nil), err
}

// Request sends any other MCP request.
func Request(method string, params any, result any) error {
	if err := send(params, func(encoded string) { hostRequest(method, encoded, unsafe.Pointer(&area)) }); err != nil {
		return err
	}
	return Value{JSON: lift(1)}.Decode(result)
}

// SetVariable sets one of the rondo's variables.
func SetVariable(name string, data any) error {
	return send(data, func(encoded string) { hostSetVariable(name, encoded, unsafe.Pointer(&area)) })
}

// Sleep waits without using up the call's running time.
func Sleep(duration time.Duration) {
	hostSleep(uint64(duration.Milliseconds()))
}

var functions = map[[2]string]func(config string, subject Value) (any, error){}

func provide[C, T any](kind, name string, function func(C, Value) (T, error)) {
	functions[[2]string{kind, name}] = func(encoded string, subject Value) (any, error) {
		var config C
		if err := (Value{JSON: encoded}).Decode(&config); err != nil {
			return nil, fmt.Errorf("cannot read the config %s: %w", encoded, err)
		}
		return function(config, subject)
	}
}

func call(kind, name, config, text, data string) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	name, config, subject := strings.Clone(name), strings.Clone(config), Value{strings.Clone(text), strings.Clone(data)}
	releaseArena()
	function, isKnown := functions[[2]string{kind, name}]
	if !isKnown {
		return nil, missing(kind, name)
	}
	return function(config, subject)
}

func missing(kind, name string) error {
	return fmt.Errorf("no init function provides the %s `%s`", kind, name)
}

func encode(data any, err error) (string, error) {
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal(data)
	return string(encoded), err
}

func send(data any, ask func(encoded string)) error {
	encoded, err := encode(data, nil)
	if err != nil {
		return err
	}
	if ask(encoded); tag() == 1 {
		return errors.New(lift(1))
	}
	return nil
}
