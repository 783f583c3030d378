/* An output folder that appears whole, with _SUCCESS, or not at all. Each run of a task writes a file of its own in a
 * hidden staging folder beside the target and returns a receipt; the driver commits one receipt for each partition.
 * In S3 open uploads take the place of that folder: see s3/save.h. */
#ifndef VONK_IO_OUTPUT_H
#define VONK_IO_OUTPUT_H

#include "io/input.h"

typedef struct vonk_output vonk_output;

/* Everything is copied. */
typedef struct {
    const char *path;        /* a path, a file: URI or an S3 path; missing parents are made */
    vonk_file_format format; /* TEXT or RECORDS */
    vonk_save_options text;  /* TEXT */
    bool sync;               /* the setting vonk.output.sync: have everything on the disk before it appears */
    bool raw;                /* TEXT of strings: write them end to end, with no line ends */
    bool overwrites;         /* a folder may exist: its parts of the same names are replaced, and the rest stays */
    bool reducer_names;      /* part-r-00000, as in Hadoop's newer API */

    /* For S3. */
    const vonk_settings *settings;
    int32_t partitions;
} vonk_output_config;

/* On the driver, before any task runs. NULL, with `err` set, on failure: VONK_EEXIST if the path exists or another
 * live save is writing to it. */
vonk_output *vonk_output_set_up(const vonk_output_config *config, vonk_error *err);

/* Publishes receipts[i], the result of an accepted task, as part i, and removes what other runs wrote. If it fails it
 * aborts. */
vonk_status vonk_output_commit(vonk_output *output, const vonk_str *receipts, size_t count, vonk_error *err);
/* Removes all that the save made. Tasks may still be running: they then fail, and leave nothing. It does nothing after
 * a commit or an abort, or for an output that came from vonk_output_read. */
void vonk_output_abort(vonk_output *output);
/* Aborts first. No task may still be using it. Accepts NULL. */
void vonk_output_free(vonk_output *output);

/* Whether tasks that outlive it can leave something behind, and cleaning up takes round trips. Accepts NULL. */
bool vonk_output_is_remote(const vonk_output *output);

void vonk_output_write(const vonk_output *output, vonk_wire_out *out);
/* Gives an output that tasks can write to. NULL, with `err` set, on failure. It trusts nothing in `in`. */
vonk_output *vonk_output_read(vonk_wire_in *in, vonk_error *err);

#endif
