/* Digests the lines of some files, so that outputs of gigabytes can be compared in seconds. It uses nothing of vonk.
 *
 * With `ranks` a line is key,number. Only the keys go into the digest. The numbers may differ in their last digits, so
 * each is added, with a weight that its key picks, to one of many sums, which are printed after the digest. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUMS = 1 << 16 };

static uint64_t mix(uint64_t x) {
    x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93;
    x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93;
    return x ^ (x >> 32);
}

static uint64_t hash(const char *bytes, size_t length) {
    uint64_t state = mix(length + 1), word;
    for (; length >= sizeof word; length -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        state = mix(state ^ word);
    }
    for (word = 0; length > 0; length--) word = word << 8 | (uint8_t)*bytes++;
    return mix(state ^ word);
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    bool in_order = strcmp(mode, "in-order") == 0, ranks = strcmp(mode, "ranks") == 0;
    if (!in_order && !ranks && strcmp(mode, "any-order") != 0) {
        fputs("usage: digest in-order|any-order|ranks FILE...\n", stderr);
        return 2;
    }
    static double sums[SUMS];
    static char buffer[1 << 18], *line;
    size_t room = 0;
    uint64_t digest = 0;
    for (int i = 2; i < argc; i++) {
        FILE *file = fopen(argv[i], "r");
        if (file) setvbuf(file, buffer, _IOFBF, sizeof buffer);
        for (ssize_t length; file && (length = getline(&line, &room, file)) > 0;) {
            size_t exact = ranks ? strcspn(line, ",") : (size_t)length;
            uint64_t hashed = hash(line, exact);
            digest = (in_order ? mix(digest) : digest) + hashed;
            if (ranks && line[exact])
                sums[hashed % SUMS] += strtod(line + exact + 1, NULL) * (1 + (double)(hashed >> 11) * 0x1p-53);
        }
        if (!file || ferror(file) || fclose(file)) {
            perror(argv[i]);
            return 1;
        }
    }
    printf("%016" PRIx64 "\n", digest);
    for (int i = 0; ranks && i < SUMS; i++) printf("%.17g\n", sums[i]);
    return 0;
}
