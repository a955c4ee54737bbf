#include <ctype.h>
#include <stdlib.h>

#include "ocarina.h"

static ocarina_verdict at_most_words(ocarina_value config, ocarina_value subject) {
    long most = atol(config.text), words = 0;
    for (const char *at = subject.text; *at; at++) {
        words += !isspace((unsigned char)at[0]) && (!at[1] || isspace((unsigned char)at[1]));
    }
    return (ocarina_verdict){
        .passed = words <= most,
        .expected = ocarina_format("at most %ld words", most),
        .actual = ocarina_format("%ld", words),
    };
}

const ocarina_entry ocarina_entries[] = {{"__WORD__", .assertion = at_most_words}, {0}};
