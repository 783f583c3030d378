#include "format.h"

#include "base/wire.h"

static vonk_py_head read_body(vonk_wire_in *in, vonk_py_tag tag) {
    vonk_py_head head = {.kind = tag};
    switch (tag) {
    case VONK_PY_ASCII:
    case VONK_PY_TEXT:
    case VONK_PY_BYTES:
    case VONK_PY_DATE:
    case VONK_PY_DATETIME:
    case VONK_PY_ARRAY:
    case VONK_PY_PICKLE: head.bytes = vonk_wire_get_str(in); break;
    default:
        if (!vonk_py_has_items(tag)) return (vonk_py_head){.kind = VONK_PY_DAMAGED};
        head.count = vonk_wire_get_bounded(in, in->rest.len);
        if (tag != VONK_PY_NAMED_TUPLE && tag != VONK_PY_OBJECT) break;
        if (!(in->failed |= in->rest.len < sizeof head.shape))
            memcpy(&head.shape, vonk_py_take(&in->rest, sizeof head.shape).at, sizeof head.shape);
    }
    return head;
}

vonk_py_head vonk_py_read_rare_head(vonk_str *in) {
    if (!in->len) return (vonk_py_head){.kind = VONK_PY_DAMAGED};
    vonk_wire_in body = {{in->at + 1, in->len - 1}, false};
    vonk_py_head head = read_body(&body, (uint8_t)*in->at);
    if (body.failed) return (vonk_py_head){.kind = VONK_PY_DAMAGED};
    *in = body.rest;
    return head;
}

bool vonk_py_skip(vonk_str *in) {
    for (size_t left = 1; left; left--) {
        vonk_py_head head = vonk_py_read_head(in);
        if (head.kind == VONK_PY_DAMAGED) return false;
        if (vonk_py_has_items(head.kind)) left += head.count;
    }
    return true;
}
