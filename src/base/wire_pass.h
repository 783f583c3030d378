/* One description of a format for both directions: a function that passes each field writes it or reads it, whichever
 * its vonk_wire does. Writing never changes a field. */
#ifndef VONK_BASE_WIRE_PASS_H
#define VONK_BASE_WIRE_PASS_H

#include "base/wire.h"

/* Exactly one is set. */
typedef struct {
    vonk_wire_out *out;
    vonk_wire_in *in;
} vonk_wire;

static inline bool vonk_wire_failed(const vonk_wire *wire) { return wire->in ? wire->in->failed : wire->out->failed; }

/* These return what they read, or else `value`. */
static inline uint64_t vonk_pass_number(vonk_wire *wire, uint64_t value, uint64_t most) {
    if (wire->in) return vonk_wire_get_bounded(wire->in, most);
    vonk_wire_put_u64(wire->out, value);
    return value;
}
/* Of items that follow and take at least a byte each, so that a damaged count cannot ask for much memory. */
static inline size_t vonk_pass_count(vonk_wire *wire, size_t value) {
    return vonk_pass_number(wire, value, wire->in ? wire->in->rest.len : 0);
}
static inline vonk_str vonk_pass_str(vonk_wire *wire, vonk_str value) {
    if (wire->in) return vonk_wire_get_str(wire->in);
    vonk_wire_put_str(wire->out, value);
    return value;
}

/* `field = vonk_pass_number(wire, field, most)`, but it assigns only when reading. */
#define VONK_PASS(wire, field, most)                                        \
    do {                                                                    \
        uint64_t passed_ = vonk_pass_number(wire, (uint64_t)(field), most); \
        if ((wire)->in) (field) = passed_;                                  \
    } while (0)
/* For any value of the field's type, negative ones too. */
#define VONK_PASS_ANY(wire, field) VONK_PASS(wire, field, UINT64_MAX)

/* A C string, or NULL. Reading gives a view into the input. */
void vonk_pass_text(vonk_wire *wire, const char **text);

#endif
