#include <ctype.h>
#include <stdlib.h>

#include "ocarina.h"

static ocarina_verdict at_most_words(ocarina_value config, ocarina_value subject) {
    long limit = atol(config.text);
    long words = 0;
    bool in_word = false;
    for (const char *cursor = subject.text; *cursor; cursor++) {
        bool is_space = isspace((unsigned char)*cursor);
        if (!is_space && !in_word) words++;
        in_word = !is_space;
    }
    return (ocarina_verdict){
        .passed = words <= limit,
        .expected = ocarina_format("at most %ld words", limit),
        .actual = ocarina_format("%ld", words),
    };
}

const ocarina_entry ocarina_entries[] = {{"__WORD__", .assertion = at_most_words}, {0}};
