/* wit/plugin.wit in the component model's canonical ABI, and the JSON that a plugin needs. */

#include "ocarina.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `ocarina plugin build` makes this from manifest.json. */
extern const unsigned char ocarina_manifest[];

/* Nothing would flush a buffer: the plugin never exits. */
__attribute__((constructor)) static void unbuffer(void) { setvbuf(stdout, NULL, _IONBF, 0); }

/* Memory. Each block starts with a link to the one before, so that a call's blocks go at once. */

static void **blocks;

static char *allocate(size_t size) {
    void **block = malloc(size + 16);
    if (!block) abort();
    *block = blocks;
    blocks = block;
    return (char *)block + 16;
}

static void release(void) {
    while (blocks) {
        void **before = *blocks;
        free(blocks);
        blocks = before;
    }
}

char *ocarina_format(const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = allocate(size);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

static const char *copy(const char *start, size_t length) {
    char *text = memcpy(allocate(length + 1), start, length);
    text[length] = 0;
    return text;
}

/* JSON. What Ocarina sends is valid, so reading it needs no checks. */

const char *ocarina_quote(const char *text) {
    char *json = allocate(6 * strlen(text) + 3), *end = json;
    for (*end++ = '"'; *text; text++) {
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\') {
            end += sprintf(end, "\\u%04x", *text);
        } else {
            *end++ = *text;
        }
    }
    strcpy(end, "\"");
    return json;
}

enum { REPLACEMENT = 0xfffd };

static unsigned hex4(const char *digits) {
    char four[5] = {digits[0], digits[1], digits[2], digits[3]};
    return (unsigned)strtoul(four, NULL, 16);
}

static char *put_utf8(char *end, unsigned code) {
    int trailing = (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
    *end++ = (char)(trailing ? 0xff80 >> trailing | code >> 6 * trailing : code);
    while (trailing--) *end++ = (char)(0x80 | (code >> 6 * trailing & 0x3f));
    return end;
}

static ocarina_value decode(const char *json) {
    if (*json != '"') return (ocarina_value){json, json};
    static const char letters[] = "bfnrt\"\\/", meanings[] = "\b\f\n\r\t\"\\/";
    char *text = allocate(strlen(json)), *end = text;
    for (const char *at = json + 1; *at != '"'; at++) {
        if (*at != '\\') {
            *end++ = *at;
        } else if (*++at != 'u') {
            *end++ = meanings[strchr(letters, *at) - letters];
        } else {
            unsigned code = hex4(at + 1);
            at += 4;
            if (code >> 10 == 0x36 && !strncmp(at + 1, "\\u", 2) && hex4(at + 3) >> 10 == 0x37) {
                code = 0x10000 + ((code & 0x3ff) << 10) + (hex4(at + 3) & 0x3ff);
                at += 6;
            }
            end = put_utf8(end, !code || code >> 11 == 0x1b ? REPLACEMENT : code);
        }
    }
    *end = 0;
    return (ocarina_value){text, json};
}

/* Moves past the next key or value inside an object or array, and returns where it starts. */
static const char *next(const char **at) {
    const char *start = *at += strspn(*at, " \t\r\n,:");
    if (*start == '}' || *start == ']') return NULL;
    for (int depth = 0; depth || !strchr(" \t\r\n,:]}", **at); ++*at) {
        depth += (**at == '{' || **at == '[') - (**at == '}' || **at == ']');
        if (**at != '"') continue;
        for (++*at; **at != '"'; ++*at) *at += **at == '\\';
    }
    return start;
}

ocarina_value ocarina_field(ocarina_value object, const char *name) {
    if (!object.json || *object.json != '{') return (ocarina_value){0};
    for (const char *at = object.json + 1, *key; (key = next(&at));) {
        bool is_wanted = !strcmp(decode(copy(key, (size_t)(at - key))).text, name);
        const char *field = next(&at);
        if (is_wanted) return decode(copy(field, (size_t)(at - field)));
    }
    return (ocarina_value){0};
}

ocarina_value ocarina_element(ocarina_value array, int index) {
    if (!array.json || *array.json != '[') return (ocarina_value){0};
    for (const char *at = array.json + 1, *element; (element = next(&at));) {
        if (index-- == 0) return decode(copy(element, (size_t)(at - element)));
    }
    return (ocarina_value){0};
}

/* The ABI. A string is a pointer and a length, and an option or a result is a tag and a payload. */

typedef struct {
    const char *start;
    size_t length;
} string;

typedef struct {
    uint8_t tag;
    string first, second;
} tagged;

typedef struct {
    uint8_t is_some;
    string text;
} option;

static struct {
    uint8_t is_error;
    union {
        string text;
        option picked;
        struct {
            bool passed;
            string expected;
            option actual, details;
        } verdict;
    };
} answer;

#define STRING(name) const char *name, size_t name##_length
#define PASS(text) (text), strlen(text)
#define TAKE(name) lift((string){name, name##_length})
#define IMPORT(interface, name) __attribute__((import_module("ocarina:plugin/" interface "@1.0.0"), import_name(name)))
#define EXPORT(function, name)                                                                                  \
    __attribute__((export_name("cabi_post_ocarina:plugin/" name))) void after_##function(void *read) {          \
        (void)read;                                                                                             \
        release();                                                                                              \
    }                                                                                                           \
    __attribute__((export_name("ocarina:plugin/" name))) void *function

/* The WASI adapter gets its memory here too, and keeps it, so these blocks are not linked. */
__attribute__((export_name("cabi_realloc"))) void *cabi_realloc(void *old, size_t was, size_t align, size_t size) {
    (void)was, (void)align;
    void *block = realloc(old, size ? size : 1);
    if (!block) abort();
    return block;
}

static const char *lift(string given) {
    size_t size = given.length + 1;
    for (size_t at = 0; at < given.length; at++) size += given.start[at] ? 0 : 2;
    char *text = allocate(size), *end = text;
    for (size_t at = 0; at < given.length; at++) {
        if (given.start[at]) *end++ = given.start[at];
        else end = put_utf8(end, REPLACEMENT);
    }
    *end = 0;
    free((void *)given.start);
    return text;
}

static string lower(const char *text) { return (string){text, text ? strlen(text) : 0}; }

IMPORT("context", "variable") void host_variable(STRING(name), tagged *found);
IMPORT("context", "response") void host_response(STRING(field), tagged *found);
IMPORT("context", "log") void host_log(STRING(level), STRING(text));
IMPORT("runner", "call-tool") void host_call_tool(STRING(tool), STRING(args), tagged *outcome);
IMPORT("runner", "request") void host_request(STRING(method), STRING(params), tagged *outcome);
IMPORT("runner", "set-variable") void host_set_variable(STRING(name), STRING(json), tagged *outcome);
IMPORT("runner", "sleep") void host_sleep(uint64_t milliseconds);

ocarina_value ocarina_variable(const char *name) {
    tagged found;
    host_variable(PASS(name), &found);
    return found.tag ? (ocarina_value){lift(found.first), lift(found.second)} : (ocarina_value){0};
}

ocarina_value ocarina_response(const char *field) {
    tagged found;
    host_response(PASS(field), &found);
    return found.tag ? decode(lift(found.first)) : (ocarina_value){0};
}

void ocarina_log(const char *level, const char *text) { host_log(PASS(level), PASS(text)); }

const char *ocarina_call_tool(const char *tool, const char *args_json, ocarina_value *output) {
    tagged outcome;
    host_call_tool(PASS(tool), PASS(args_json), &outcome);
    if (outcome.tag) return lift(outcome.first);
    *output = (ocarina_value){lift(outcome.first), lift(outcome.second)};
    return NULL;
}

const char *ocarina_request(const char *method, const char *params_json, ocarina_value *result) {
    tagged outcome;
    host_request(PASS(method), PASS(params_json), &outcome);
    if (outcome.tag) return lift(outcome.first);
    *result = decode(lift(outcome.first));
    return NULL;
}

const char *ocarina_set_variable(const char *name, const char *json) {
    tagged outcome;
    host_set_variable(PASS(name), PASS(json), &outcome);
    return outcome.tag ? lift(outcome.first) : NULL;
}

void ocarina_sleep(uint64_t milliseconds) { host_sleep(milliseconds); }

/* Where there is none of that name, this gives the list's end, which has no functions. */
static const ocarina_entry *entry(const char *name) {
    const ocarina_entry *candidate = ocarina_entries;
    while (candidate->name && strcmp(candidate->name, name)) candidate++;
    return candidate;
}

static const char MISSING[] = "`ocarina_entries` has no function of this name and kind";

static void *respond(const char *error) {
    answer.is_error = error != NULL;
    if (error) answer.text = lower(error);
    return &answer;
}

EXPORT(export_describe, "manifest@1.0.0#describe")(void) {
    answer.text = lower((const char *)ocarina_manifest);
    return &answer.text;
}

EXPORT(export_check, "assertion@1.0.0#check")(STRING(name), STRING(config), STRING(text), STRING(json)) {
    const ocarina_entry *found = entry(TAKE(name));
    ocarina_value given = decode(TAKE(config)), subject = {TAKE(text), TAKE(json)};
    if (!found->assertion) return respond(MISSING);
    ocarina_verdict verdict = found->assertion(given, subject);
    answer.verdict.passed = verdict.passed;
    answer.verdict.expected = lower(verdict.expected);
    answer.verdict.actual = (option){verdict.actual != NULL, lower(verdict.actual)};
    answer.verdict.details.is_some = false;
    return respond(verdict.error);
}

EXPORT(export_select, "selector@1.0.0#select")(STRING(name), STRING(config), STRING(text), STRING(json)) {
    const ocarina_entry *found = entry(TAKE(name));
    ocarina_value given = decode(TAKE(config)), subject = {TAKE(text), TAKE(json)};
    if (!found->selector) return respond(MISSING);
    ocarina_result picked = found->selector(given, subject);
    answer.picked = (option){picked.json != NULL, lower(picked.json)};
    return respond(picked.error);
}

EXPORT(export_run, "step@1.0.0#run")(STRING(name), STRING(config)) {
    const ocarina_entry *found = entry(TAKE(name));
    ocarina_value given = decode(TAKE(config));
    if (!found->step) return respond(MISSING);
    ocarina_result output = found->step(given);
    answer.text = lower(output.json ? output.json : "null");
    return respond(output.error);
}

EXPORT(export_inspect, "inspector@1.0.0#inspect")(STRING(kind), STRING(name), STRING(config)) {
    const char *wanted = TAKE(kind);
    const ocarina_entry *found = entry(TAKE(name));
    ocarina_value given = decode(TAKE(config));
    bool is_there = !strcmp(wanted, "step") ? !!found->step : !strcmp(wanted, "selector") ? !!found->selector : !!found->assertion;
    if (!is_there) return respond(MISSING);
    ocarina_result uses = found->inspector ? found->inspector(given) : (ocarina_result){0};
    answer.text = lower(uses.json ? uses.json : "{}");
    return respond(uses.error);
}
