/* Records as lines of text, by a flat program made once for the schema. docs/formats.md has the rules. */
#ifndef VONK_RECORD_PRINTER_H
#define VONK_RECORD_PRINTER_H

#include "base/vec.h"
#include "record/schema.h"

enum { VONK_MAX_SEPARATOR_BYTES = 16 };

/* A buffer, with VONK_PADDING after `full`. Once `at` reaches `full`, `drain` is called to move it back. */
typedef struct vonk_print_sink {
    char *at, *full;
    void (*drain)(struct vonk_print_sink *sink);
} vonk_print_sink;

/* Zeroed, it can be freed. */
typedef struct {
    VONK_VEC(struct vonk_print_step) steps;
    vonk_str separator;
} vonk_printer;

/* `separator` must outlive the printer. */
vonk_status vonk_printer_init(vonk_printer *printer, const vonk_schema *schema, vonk_str separator, vonk_error *err);
/* For a schema that is one string. */
void vonk_printer_omit_line_ends(vonk_printer *printer);
void vonk_printer_free(vonk_printer *printer);

void vonk_print(const vonk_printer *printer, const vonk_batch *batch, vonk_print_sink *sink);

#endif
