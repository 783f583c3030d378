/* The driver's side of a save. */
#include <stdio.h>

#include "base/log.h"
#include "base/util.h"
#include "io/errand.h"
#include "io/s3/folders.h"
#include "io/s3/pages.h"
#include "io/s3/save.h"

enum { MOST_NAME_BYTES = 32 };

static vonk_status already_exists(const vonk_s3_save *save, vonk_error *err) {
    return vonk_error_set(err, VONK_EEXIST, "the output %s already exists", save->target);
}

vonk_status vonk_s3_check_target(const vonk_s3_save *save, vonk_error *err) {
    if (vonk_s3_check_path(save->target, err)) return err->status;
    if (strlen(vonk_s3_key(save->target)) > VONK_S3_MOST_KEY_BYTES - MOST_NAME_BYTES)
        return vonk_error_set(err, VONK_ELIMIT, "the output path is too long: %.200s...", save->target);
    bool exists = false;
    vonk_s3_client client = {.config = &save->config};
    if ((save->overwrites ? vonk_s3_is_object : vonk_s3_exists)(client, save->target, &exists, err)) return err->status;
    return exists ? already_exists(save, err) : VONK_OK;
}

static void put(vonk_wire_out *body, const char *text) { vonk_wire_put_raw(body, text, strlen(text)); }

static void describe_pieces(vonk_wire_out *body, vonk_wire_in *receipt) {
    put(body, "<CompleteMultipartUpload xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">");
    for (size_t number = 1; receipt->rest.len && !receipt->failed; number++) {
        char start[64];
        (void)snprintf(start, sizeof start, "<Part><PartNumber>%zu</PartNumber><ETag>", number);
        put(body, start);
        vonk_str tag = vonk_wire_get_str(receipt);
        for (size_t i = 0; i < tag.len; i++)
            put(body, tag.at[i] == '&' ? "&amp;" : tag.at[i] == '<' ? "&lt;" : (const char[]){tag.at[i], '\0'});
        put(body, "</ETag></Part>");
    }
    put(body, "</CompleteMultipartUpload>");
}

/* Whether the object is there and bears this save's mark. */
static vonk_status is_ours(const vonk_s3_save *save, const char *path, bool *ours, vonk_error *err) {
    vonk_s3_config config = vonk_s3_impatient(&save->config);
    vonk_s3_reply reply = {0};
    vonk_status status = vonk_s3_call(&(vonk_s3_request){{.config = &config}, "HEAD", .path = path}, &reply, err);
    *ours = !status && !strcmp(reply.writer, save->run);
    if (reply.status == 404) status = VONK_OK;
    vonk_s3_reply_free(&reply);
    return status;
}

/* Makes an object appear, unless one is there. If an attempt works but its answer is lost, the next is refused; the
 * object's mark then tells. */
static vonk_status publish(const vonk_s3_save *save, vonk_s3_request *request, vonk_error *err) {
    request->client.config = &save->config;
    request->headers[1] = save->overwrites ? NULL : "If-None-Match: *";
    vonk_s3_reply reply = {0};
    vonk_error cause;
    vonk_status status = vonk_s3_call(request, &reply, &cause);
    if (status && reply.status == 501) { /* a store without conditional writes */
        request->headers[1] = NULL;
        status = vonk_s3_call(request, &reply, &cause);
    }
    bool taken = reply.status == 412, ours = false;
    vonk_s3_reply_free(&reply);
    vonk_error ignored;
    if (!status || (!is_ours(save, request->path, &ours, &ignored) && ours)) return VONK_OK;
    return taken ? already_exists(save, err)
                 : vonk_error_set(err, status, "cannot write %s: %s", request->path, cause.message);
}

typedef struct {
    const vonk_s3_save *save;
    const vonk_str *receipts;
    vonk_s3_config impatient;
    atomic_size_t begun; /* parts are taken in order, so this many of the first */
} committer;

static vonk_status complete_part(void *argument, size_t partition, vonk_error *err) {
    committer *self = argument;
    self->begun++;
    vonk_s3_path path = vonk_s3_part_path(self->save, partition);
    vonk_wire_in receipt = {.rest = self->receipts[partition]};
    bool sound = vonk_wire_get_u64(&receipt) == partition;
    vonk_str named = vonk_wire_get_str(&receipt);
    sound = sound && named.len && receipt.rest.len;
    char *id = sound ? strndup(named.at, named.len) : NULL;
    vonk_wire_out body = {0};
    describe_pieces(&body, &receipt);
    vonk_s3_request request = {.method = "POST",
                               .path = path.text,
                               .query = (vonk_s3_parameter[]){{"uploadId", id}, {0}},
                               .body = {body.at, body.len},
                               .answer = "CompleteMultipartUploadResult"};
    vonk_status status = VONK_OK;
    if (!sound || receipt.failed)
        status = vonk_error_set(err, VONK_ECORRUPT, "cannot write %s: its receipt is damaged", path.text);
    else
        status = id && !body.failed ? publish(self->save, &request, err) : vonk_error_nomem(err);
    free(id);
    free(body.at);
    return status;
}

static vonk_status write_success(const vonk_s3_save *save, const char *path, vonk_error *err) {
    char mark[64];
    (void)snprintf(mark, sizeof mark, "x-amz-meta-vonk-writer: %s", save->run);
    return publish(save, &(vonk_s3_request){.method = "PUT", .path = path, .headers = {mark}}, err);
}

/* Only what bears our mark: another save may be writing the same folder. */
static vonk_status withdraw(const committer *self, const char *path, vonk_error *err) {
    bool ours = false;
    if (is_ours(self->save, path, &ours, err)) return err->status;
    return ours ? vonk_s3_delete((vonk_s3_client){.config = &self->impatient}, path, NULL, err) : VONK_OK;
}

static vonk_status withdraw_part(void *argument, size_t partition, vonk_error *err) {
    const committer *self = argument;
    return withdraw(self, vonk_s3_part_path(self->save, partition).text, err);
}

vonk_status vonk_s3_commit(const vonk_s3_save *save, const vonk_str *receipts, vonk_error *err) {
    committer self = {save, receipts, .impatient = vonk_s3_impatient(&save->config)};
    char success[VONK_S3_PATH_BYTES];
    (void)snprintf(success, sizeof success, "%s/_SUCCESS", save->target);
    /* A mixture of old and new parts must not look whole. */
    if (vonk_s3_check_target(save, err) ||
        (save->overwrites && vonk_s3_delete((vonk_s3_client){.config = &save->config}, success, NULL, err)))
        return err->status;
    vonk_status status = vonk_errands_run(save->parts, complete_part, &self, err);
    if (!status && !write_success(save, success, err)) return VONK_OK;
    if (save->overwrites) return err->status;

    /* _SUCCESS goes first, in case it was written after all. */
    vonk_error cause;
    if ((!status && withdraw(&self, success, &cause)) || vonk_errands_run(self.begun, withdraw_part, &self, &cause))
        vonk_error_set(err, err->status, "%s; some parts may be left: %s", err->message, cause.message);
    return err->status;
}

typedef struct {
    const vonk_s3_save *save;
    vonk_s3_client client;
    vonk_file_list uploads; /* with the id as the ETag */
} sweeper;

static vonk_status note_upload(void *argument, const vonk_s3_entry *entry, vonk_error *err) {
    sweeper *self = argument;
    if (strchr(entry->path + strlen(self->save->target) + 1, '/')) return VONK_OK;
    vonk_file_info upload = {.path = strdup(entry->path), .etag = strdup(entry->tag), .s3 = self->client.config};
    return vonk_file_list_add(&self->uploads, upload, err);
}

static vonk_status abort_upload(void *argument, size_t index, vonk_error *err) {
    const sweeper *self = argument;
    return vonk_s3_delete(self->client, self->uploads.at[index].path, self->uploads.at[index].etag, err);
}

static vonk_status sweep_prefix(sweeper self, const char *prefix, bool *found, vonk_error *err) {
    vonk_status status =
        vonk_s3_list_pages(self.client, &(vonk_s3_listing){VONK_S3_UPLOADS, prefix, note_upload, &self}, err);
    if (!status) status = vonk_errands_run(self.uploads.len, abort_upload, &self, err);
    *found = self.uploads.len;
    vonk_file_list_free(&self.uploads);
    return status;
}

static vonk_status sweep_part(void *argument, size_t partition, vonk_error *err) {
    const sweeper *self = argument;
    bool found = false;
    return sweep_prefix(*self, vonk_s3_part_path(self->save, partition).text, &found, err);
}

/* Asking the server, and not the tasks, also finds the uploads of a dead executor and those whose start was never
 * answered. Amazon lists them by prefix; MinIO finds nothing that way, and needs each whole key. */
void vonk_s3_sweep(const vonk_s3_save *save) {
    vonk_s3_config config = vonk_s3_impatient(&save->config);
    sweeper self = {save, .client = {.config = &config}};
    char prefix[VONK_S3_PATH_BYTES];
    (void)snprintf(prefix, sizeof prefix, "%s/part-", save->target);
    bool found = false;
    vonk_error cause;
    if (sweep_prefix(self, prefix, &found, &cause) ||
        (!found && vonk_errands_run(save->parts, sweep_part, &self, &cause)))
        vonk_log(VONK_LOG_WARN, "unfinished uploads may be left in %s: %s", save->target, cause.message);
}
