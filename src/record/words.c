#include "record/words.h"

VONK_ALWAYS_INLINE void convert(vonk_kind kind, vonk_batch numbers, uint64_t *words, size_t words_step) {
    for (size_t i = 0; i < numbers.count; i++)
        words[i * words_step] = vonk_number_word(kind, vonk_batch_row(&numbers, i));
}

void vonk_number_words(vonk_kind kind, vonk_batch numbers, uint64_t *words, size_t words_step) {
    switch (kind) {
    case VONK_KIND_I32: convert(VONK_KIND_I32, numbers, words, words_step); break;
    case VONK_KIND_I64: convert(VONK_KIND_I64, numbers, words, words_step); break;
    case VONK_KIND_F64: convert(VONK_KIND_F64, numbers, words, words_step); break;
    default: convert(kind, numbers, words, words_step); break;
    }
}
