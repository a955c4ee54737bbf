/* The assertion `version_at_least`, which compares semantic versions such as 1.4.0-rc.1. */

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "ocarina.h"

typedef struct {
    unsigned long long numbers[3];
    /* What follows the `-`, or NULL for a release. */
    const char *prerelease;
} version;

static bool parse(const char *text, version *parsed) {
    *parsed = (version){0};
    char *end = (char *)text;
    if (*end == 'v') end++;
    for (int part = 0; part < 3; part++) {
        if (!isdigit((unsigned char)*end)) return false;
        parsed->numbers[part] = strtoull(end, &end, 10);
        if (*end != '.' || part == 2) break;
        end++;
    }
    parsed->prerelease = *end == '-' ? end + 1 : NULL;
    return !*end || *end == '-' || *end == '+';
}

/* Numbers compare by value, and come before words. */
static int compare_identifiers(const char *left, size_t left_length, const char *right, size_t right_length) {
    bool left_is_number = strspn(left, "0123456789") == left_length;
    bool right_is_number = strspn(right, "0123456789") == right_length;
    if (left_is_number != right_is_number) return left_is_number ? -1 : 1;

    int length_order = (left_length > right_length) - (left_length < right_length);
    if (left_is_number && length_order != 0) return length_order;
    int text_order = strncmp(left, right, left_length < right_length ? left_length : right_length);
    return text_order != 0 ? text_order : length_order;
}

/* A prerelease is a list of identifiers with dots between them. A shorter list comes first. */
static int compare_prereleases(const char *left, const char *right) {
    for (;;) {
        size_t left_length = strcspn(left, ".+");
        size_t right_length = strcspn(right, ".+");
        int order = compare_identifiers(left, left_length, right, right_length);
        if (order != 0) return order;

        bool left_has_more = left[left_length] == '.';
        bool right_has_more = right[right_length] == '.';
        if (!left_has_more || !right_has_more) return left_has_more - right_has_more;
        left += left_length + 1;
        right += right_length + 1;
    }
}

static int compare(version left, version right) {
    for (int part = 0; part < 3; part++) {
        if (left.numbers[part] != right.numbers[part]) return left.numbers[part] < right.numbers[part] ? -1 : 1;
    }
    if (left.prerelease && right.prerelease) return compare_prereleases(left.prerelease, right.prerelease);
    /* A prerelease comes before its release. */
    if (left.prerelease) return -1;
    return right.prerelease ? 1 : 0;
}

static const char *not_a_version(ocarina_value value) {
    return ocarina_format("%s is not a version", ocarina_quote(value.text));
}

static ocarina_verdict version_at_least(ocarina_value config, ocarina_value subject) {
    version oldest, actual;
    if (!parse(config.text, &oldest)) return (ocarina_verdict){.error = not_a_version(config)};
    if (!parse(subject.text, &actual)) return (ocarina_verdict){.error = not_a_version(subject)};
    return (ocarina_verdict){
        .passed = compare(actual, oldest) >= 0,
        .expected = ocarina_format("version %s or later", config.text),
    };
}

/* Finds a mistyped version before any server starts. */
static ocarina_result inspect(ocarina_value config) {
    version oldest;
    return (ocarina_result){.error = parse(config.text, &oldest) ? NULL : not_a_version(config)};
}

const ocarina_entry ocarina_entries[] = {
    {"version_at_least", .assertion = version_at_least, .inspector = inspect},
    {0},
};
