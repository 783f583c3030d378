#include "base/wire.h"

#include <string.h>

#include "base/vec.h"
#include "base/wire_pass.h"

void vonk_wire_put_raw(vonk_wire_out *out, const void *bytes, size_t len) {
    if (!out->failed && !vonk_vec_reserve(out, out->len + len)) out->failed = true;
    if (out->failed || !len) return;
    memcpy(out->at + out->len, bytes, len);
    out->len += len;
}

void vonk_wire_put_u64(vonk_wire_out *out, uint64_t value) {
    uint8_t bytes[10];
    size_t len = 0;
    for (; value >= 0x80; value >>= 7) bytes[len++] = (uint8_t)(value | 0x80);
    bytes[len++] = (uint8_t)value;
    vonk_wire_put_raw(out, bytes, len);
}

void vonk_wire_put_str(vonk_wire_out *out, vonk_str text) {
    vonk_wire_put_u64(out, text.len);
    vonk_wire_put_raw(out, text.at, text.len);
}

vonk_str vonk_wire_get_raw(vonk_wire_in *in, size_t len) {
    if (len > in->rest.len) in->failed = true;
    if (in->failed || !len) return (vonk_str){"", 0};
    vonk_str bytes = {in->rest.at, len};
    in->rest = (vonk_str){in->rest.at + len, in->rest.len - len};
    return bytes;
}

uint64_t vonk_wire_get_u64(vonk_wire_in *in) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && !in->failed; shift += 7) {
        uint8_t byte = (uint8_t)vonk_wire_get_raw(in, 1).at[0];
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80 && !in->failed) return value;
    }
    in->failed = true;
    return 0;
}

uint64_t vonk_wire_get_bounded(vonk_wire_in *in, uint64_t most) {
    uint64_t value = vonk_wire_get_u64(in);
    if (value > most) in->failed = true;
    return in->failed ? 0 : value;
}

vonk_str vonk_wire_get_str(vonk_wire_in *in) { return vonk_wire_get_raw(in, vonk_wire_get_u64(in)); }

void vonk_pass_text(vonk_wire *wire, const char **text) {
    /* With its terminator, so that NULL is the empty one. */
    vonk_str bytes = vonk_pass_str(wire, (vonk_str){*text, !wire->in && *text ? strlen(*text) + 1 : 0});
    if (!wire->in) return;
    if (bytes.len && bytes.at[bytes.len - 1]) wire->in->failed = true;
    *text = bytes.len && !wire->in->failed ? bytes.at : NULL;
}
