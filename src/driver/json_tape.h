/* JSON that is noted now and printed later. Noting copies a few words, which is cheap enough for under a lock. */
#ifndef VONK_DRIVER_JSON_TAPE_H
#define VONK_DRIVER_JSON_TAPE_H

#include "base/util.h"
#include "base/wire.h"
#include "graph/node.h"

/* Zeroed, it is empty. */
typedef vonk_wire_out vonk_json_tape;

/* `pattern` is a literal piece of JSON, in which each # stands for the next number. */
void vonk_tape_add(vonk_json_tape *tape, const char *pattern, const int64_t *numbers, size_t count);
#define VONK_TAPE_ADD(tape, pattern, ...)                        \
    vonk_tape_add(tape, pattern, (const int64_t[]){__VA_ARGS__}, \
                  sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
static inline void vonk_tape_put(vonk_json_tape *tape, const char *literal) { vonk_tape_add(tape, literal, NULL, 0); }

/* These add a literal and then a string. `text` may be NULL, or any bytes: those that are not UTF-8 become U+FFFD. */
void vonk_tape_text(vonk_json_tape *tape, const char *literal, const char *text);
void vonk_tape_site(vonk_json_tape *tape, const char *literal, vonk_site site);

/* Prints the next piece of a tape's bytes, which must not be empty. */
void vonk_tape_print_next(vonk_str *rest, vonk_wire_out *out);

#endif
