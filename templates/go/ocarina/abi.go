// wit/plugin.wit in the component model's canonical ABI. Its layouts are noted as 32-bit words.

package ocarina

import (
	"errors"
	"strings"
	"unsafe"
)

// area carries every result, in both directions.
var area [10]uint32

// lent keeps the strings in a result from the collector until Ocarina has read them.
var lent [len(area)]string

func tag() uint8 {
	return uint8(area[0])
}

func lower(word int, text string) {
	lent[word] = strings.ToValidUTF8(text, "\uFFFD")
	area[word] = uint32(uintptr(unsafe.Pointer(unsafe.StringData(lent[word]))))
	area[word+1] = uint32(len(lent[word]))
}

func lowerOption(word int, text string, isSome bool) {
	if area[word] = 0; isSome {
		area[word] = 1
		lower(word+1, text)
	}
}

func lift(word int) string {
	defer releaseArena()
	return strings.Clone(unsafe.String((*byte)(unsafe.Add(nil, area[word])), area[word+1]))
}

func liftValue(isThere bool) Value {
	if !isThere {
		return Value{}
	}
	return Value{lift(1), lift(3)}
}

// result is [tag, payload…], where an error's payload is its message.
func result(err error, payload func()) unsafe.Pointer {
	if area[0] = 0; err == nil {
		payload()
	} else {
		area[0] = 1
		lower(1, err.Error())
	}
	return unsafe.Pointer(&area)
}

//go:wasmexport ocarina:plugin/manifest@1.0.0#describe
func exportDescribe() unsafe.Pointer {
	lower(0, Manifest)
	return unsafe.Pointer(&area)
}

//go:wasmexport ocarina:plugin/assertion@1.0.0#check
func exportCheck(name, config, text, data string) unsafe.Pointer {
	answer, err := call("assertion", name, config, text, data)
	verdict, _ := answer.(Verdict)
	details, err := encode(map[string][]string{"notes": verdict.Notes}, err)
	return result(err, func() {
		if area[1] = 0; verdict.Passed {
			area[1] = 1
		}
		lower(2, verdict.Expected)
		lowerOption(4, verdict.Actual, verdict.Actual != "")
		lowerOption(7, details, true)
	})
}

//go:wasmexport ocarina:plugin/selector@1.0.0#select
func exportSelect(name, config, text, data string) unsafe.Pointer {
	picked, err := encode(call("selector", name, config, text, data))
	if errors.Is(err, ErrNoMatch) {
		return result(nil, func() { lowerOption(1, "", false) })
	}
	return result(err, func() { lowerOption(1, picked, true) })
}

//go:wasmexport ocarina:plugin/step@1.0.0#run
func exportRun(name, config string) unsafe.Pointer {
	output, err := encode(call("step", name, config, "", ""))
	return result(err, func() { lower(1, output) })
}

//go:wasmexport ocarina:plugin/inspector@1.0.0#inspect
func exportInspect(kind, name, config string) unsafe.Pointer {
	if functions[[2]string{kind, name}] == nil {
		return result(missing(kind, name), nil)
	}
	if functions[[2]string{"inspector", name}] == nil {
		releaseArena()
		return result(nil, func() { lower(1, "{}") })
	}
	uses, err := encode(call("inspector", name, config, "", ""))
	return result(err, func() { lower(1, uses) })
}

//go:wasmimport ocarina:plugin/context@1.0.0 variable
func hostVariable(name string, result unsafe.Pointer)

//go:wasmimport ocarina:plugin/context@1.0.0 response
func hostResponse(field string, result unsafe.Pointer)

//go:wasmimport ocarina:plugin/context@1.0.0 log
func hostLog(level, text string)

//go:wasmimport ocarina:plugin/runner@1.0.0 call-tool
func hostCallTool(tool, args string, result unsafe.Pointer)

//go:wasmimport ocarina:plugin/runner@1.0.0 request
func hostRequest(method, params string, result unsafe.Pointer)

//go:wasmimport ocarina:plugin/runner@1.0.0 set-variable
func hostSetVariable(name, data string, result unsafe.Pointer)

//go:wasmimport ocarina:plugin/runner@1.0.0 sleep
func hostSleep(milliseconds uint64)

// Strings from Ocarina land in an arena outside Go's heap. The heap would not do: an allocation
// may start the collector, which reads the clock, and no import may be called from cabi_realloc.
var arena struct {
	start      unsafe.Pointer
	size, used uintptr
	isOpen     bool
}

// Until now only the WASI adapter has asked for memory, and it keeps what it got.
func init() {
	arena.isOpen = true
}

func releaseArena() {
	arena.used = 0
}

//go:linkname sbrk runtime.sbrk
func sbrk(bytes uintptr) unsafe.Pointer

//go:wasmexport cabi_realloc
func exportRealloc(_ unsafe.Pointer, _, _, bytes uintptr) unsafe.Pointer {
	bytes = (bytes + 7) &^ 7
	if !arena.isOpen {
		return sbrk(bytes)
	}
	if arena.used+bytes >= arena.size {
		arena.size = max(2*arena.size, arena.used+bytes+1<<16)
		arena.start, arena.used = sbrk(arena.size), 0
	}
	arena.used += bytes
	return unsafe.Add(arena.start, arena.used-bytes)
}
