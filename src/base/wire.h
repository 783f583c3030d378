/* Writing and reading descriptions and messages. Failure is sticky, so check `failed` once, at the end. */
#ifndef VONK_BASE_WIRE_H
#define VONK_BASE_WIRE_H

#include <vonk/records.h>

typedef struct {
    char *at; /* from malloc; the owner frees it */
    size_t len, capacity;
    bool failed; /* out of memory */
} vonk_wire_out;

void vonk_wire_put_raw(vonk_wire_out *out, const void *bytes, size_t len);
/* Seven bits a byte, lowest first. */
void vonk_wire_put_u64(vonk_wire_out *out, uint64_t value);
void vonk_wire_put_str(vonk_wire_out *out, vonk_str text);

typedef struct {
    vonk_str rest;
    bool failed; /* truncated or out of range; from then on every read gives zero */
} vonk_wire_in;

uint64_t vonk_wire_get_u64(vonk_wire_in *in);
/* Fails above `most`. */
uint64_t vonk_wire_get_bounded(vonk_wire_in *in, uint64_t most);
/* Views into the input. */
vonk_str vonk_wire_get_raw(vonk_wire_in *in, size_t len);
vonk_str vonk_wire_get_str(vonk_wire_in *in);

#endif
