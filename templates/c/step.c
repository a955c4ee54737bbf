#include "ocarina.h"

static ocarina_result greet(ocarina_value name) {
    if (!*name.text) {
        return (ocarina_result){.error = "there is nobody to greet"};
    }
    return (ocarina_result){.json = ocarina_quote(ocarina_format("Hello, %s!", name.text))};
}

const ocarina_entry ocarina_entries[] = {{"__WORD__", .step = greet}, {0}};
