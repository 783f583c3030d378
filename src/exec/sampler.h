/* An even sample of the keys of a stream whose length is not known, and bounds that cut it into equal ranges. */
#ifndef VONK_EXEC_SAMPLER_H
#define VONK_EXEC_SAMPLER_H

#include "exec/resident.h"

enum { VONK_SAMPLES_PER_RANGE = 16 };

/* Fills `keys`, which has the key's schema, with `target` to twice as many, or all if there are fewer. Closes the
 * input, and returns how many records it had. */
uint64_t vonk_sample_keys(vonk_op *input, size_t target, vonk_resident *keys);

/* Appends `ranges` - 1 bounds, in order and maybe repeated, unless there are no samples. A sample starts with its key;
 * `weight_offset` is where its weight lies, as a double, or 0 if all weigh the same. */
bool vonk_choose_bounds(vonk_batch samples, size_t weight_offset, bool descending, size_t ranges,
                        vonk_resident *bounds);

#endif
