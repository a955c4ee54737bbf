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
    char *end = (char *)text + (*text == 'v');
    for (int part = 0; part < 3; part++) {
        if (!isdigit((unsigned char)*end)) return false;
        parsed->numbers[part] = strtoull(end, &end, 10);
        if (*end != '.' || part == 2) break;
        end++;
    }
    parsed->prerelease = *end == '-' ? end + 1 : NULL;
    return !*end || *end == '-' || *end == '+';
}

/* Numbers compare by value and come before words, and a shorter list comes first. */
static int compare_prereleases(const char *left, const char *right) {
    for (;;) {
        size_t left_length = strcspn(left, ".+"), right_length = strcspn(right, ".+");
        bool left_is_number = strspn(left, "0123456789") == left_length;
        bool right_is_number = strspn(right, "0123456789") == right_length;
        int longer = (left_length > right_length) - (left_length < right_length);
        int order = strncmp(left, right, left_length < right_length ? left_length : right_length);
        if (left_is_number != right_is_number) return right_is_number - left_is_number;
        if (longer && (left_is_number || !order)) return longer;
        if (order) return order;
        left += left_length, right += right_length;
        if (*left != '.' || *right != '.') return (*left == '.') - (*right == '.');
        left++, right++;
    }
}

static int compare(version left, version right) {
    for (int part = 0; part < 3; part++) {
        if (left.numbers[part] != right.numbers[part]) return left.numbers[part] < right.numbers[part] ? -1 : 1;
    }
    if (!left.prerelease || !right.prerelease) return !left.prerelease - !right.prerelease;
    return compare_prereleases(left.prerelease, right.prerelease);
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
