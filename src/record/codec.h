/* Records to and from bytes that hold no pointers and no padding, and deep copies. docs/formats.md has the encoding:
 * numbers as they lie in memory, little-endian; a string as one length byte, or 255 and eight, then its bytes; a list
 * as eight length bytes, then its items; an option as one byte, then its value if that is 1. */
#ifndef VONK_RECORD_CODEC_H
#define VONK_RECORD_CODEC_H

#include "base/arena.h"
#include "base/buffer.h"
#include "record/schema.h"

size_t vonk_encoded_bytes(const vonk_schema *schema, const void *record);

/* Appends the batch's records to `out`, but stops after the one that brings it to `enough_bytes`; always at least one.
 * Advances the batch past them. Unless the schema is fixed, `sizes` gets each record's encoded size; it may be NULL. */
vonk_status vonk_encode(const vonk_schema *schema, vonk_batch *batch, size_t enough_bytes, vonk_buffer *out,
                        vonk_memory *memory, uint64_t *sizes, vonk_error *err);

/* For a fixed schema: the records' encodings, `to_step` bytes apart. */
void vonk_pack(const vonk_schema *schema, vonk_batch records, char *to, size_t to_step);

/* Decodes up to *count records from the front of `bytes` into `records`, which has room for them; consumes them and
 * sets *count. Strings and lists point into `bytes` where they can, and otherwise into `arena`. It trusts nothing in
 * `bytes`, and answers VONK_ECORRUPT. */
vonk_status vonk_decode(const vonk_schema *schema, vonk_str *bytes, void *records, size_t *count, vonk_arena *arena,
                        vonk_error *err);

/* Repoints the strings and lists of so many records, `records_step` bytes apart, at copies in `arena`. */
vonk_status vonk_own(const vonk_schema *schema, char *records, size_t records_step, size_t count, vonk_arena *arena,
                     vonk_error *err);

#endif
