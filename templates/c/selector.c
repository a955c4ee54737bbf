#include <stdlib.h>
#include <string.h>

#include "ocarina.h"

/* No JSON means that nothing matched. */
static ocarina_result word_at(ocarina_value config, ocarina_value subject) {
    const char *spaces = " \t\r\n";
    /* strtok changes its text, so it gets a copy. */
    char *word = strtok(ocarina_format("%s", subject.text), spaces);
    for (long position = atol(config.text); word && position > 0; position--) {
        word = strtok(NULL, spaces);
    }
    return (ocarina_result){.json = word ? ocarina_quote(word) : NULL};
}

const ocarina_entry ocarina_entries[] = {{"__WORD__", .selector = word_at}, {0}};
