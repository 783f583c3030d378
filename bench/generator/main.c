/* Writes one of the benchmark's inputs to stdout. The same arguments always give the same bytes. */
#include "generator.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define NOMINAL_MEGABYTES 200.0

double scale;
uint64_t state;
char *cursor;

static bool write_rows(const shape *chosen) {
    static char buffer[16 * LONGEST_ROW];
    for (uint64_t row = 0, rows = scaled(chosen->rows); row < rows;) {
        for (cursor = buffer; row < rows && cursor + LONGEST_ROW < buffer + sizeof buffer;) chosen->put_row(row++);
        if (fwrite(buffer, (size_t)(cursor - buffer), 1, stdout) != 1) return false;
    }
    return fflush(stdout) == 0;
}

int main(int argc, char **argv) {
    const shape *const lists[] = {workload_shapes, program_shapes};
    scale = argc == 3 ? strtod(argv[2], NULL) / NOMINAL_MEGABYTES : 0;
    uint64_t seed = 1;
    for (int list = 0; scale > 0 && list < 2; list++) {
        for (const shape *each = lists[list]; each->name; each++, seed++) {
            if (strcmp(argv[1], each->name) != 0) continue;
            state = mix(seed);
            if (write_rows(each)) return 0;
            perror("generate");
            return 1;
        }
    }
    fputs("usage: generate SHAPE MEGABYTES\nshapes:", stderr);
    for (int list = 0; list < 2; list++)
        for (const shape *each = lists[list]; each->name; each++) fprintf(stderr, " %s", each->name);
    fputc('\n', stderr);
    return 2;
}
