/* A task's side of a save. What S3 calls the parts of an upload are pieces here, since a part is a file. */
#include <stdio.h>
#include <vonk/text.h>

#include "base/util.h"
#include "io/errand.h"
#include "io/s3/folders.h"
#include "io/s3/request.h"
#include "io/s3/save.h"

enum {
    FIRST_PIECE_BYTES = 8 << 20,
    PIECES_OF_A_SIZE = 1000,
    MOST_PIECES = 10000,
    MOST_HELD_PIECES = 3,
    SMALL_BYTES = 256 << 10,
};

typedef struct {
    vonk_errand errand; /* first, so that running it finds the piece */
    const vonk_s3_upload *upload;
    size_t number; /* from 1 */
    vonk_buffer bytes;
    char etag[VONK_S3_ETAG_BYTES];
} piece;

struct vonk_s3_upload {
    vonk_s3_upload_config config;
    vonk_s3_path path;
    atomic_bool abandoned;
    char *id;                     /* NULL until the first piece is sent */
    piece ring[MOST_HELD_PIECES]; /* one is being filled while the others are sent */
    size_t ring_len, sent, settled;
    bool finished;
    vonk_wire_out receipt;
};

vonk_s3_path vonk_s3_part_path(const vonk_s3_save *save, size_t partition) {
    vonk_s3_path path;
    (void)snprintf(path.text, sizeof path.text, "%s/%s%05zu%s", save->target, save->prefix, partition, save->extension);
    return path;
}

vonk_s3_upload *vonk_s3_upload_create(const vonk_s3_upload_config *config) {
    vonk_s3_upload *upload = calloc(1, sizeof *upload);
    if (!upload) return NULL;
    upload->config = *config;
    upload->path = vonk_s3_part_path(config->save, config->partition);
    upload->ring_len = vonk_min(1 + config->ahead_bytes / FIRST_PIECE_BYTES, MOST_HELD_PIECES);
    return upload;
}

static vonk_s3_request request_for(const vonk_s3_upload *upload, const char *method, const vonk_s3_parameter *query) {
    vonk_s3_client client = {&upload->config.save->config, upload->config.killed, &upload->abandoned};
    return (vonk_s3_request){client, method, upload->path.text, .query = query};
}

static vonk_status start(vonk_s3_upload *upload, vonk_error *err) {
    char mark[64];
    (void)snprintf(mark, sizeof mark, "x-amz-meta-vonk-writer: %s", upload->config.save->run);
    const vonk_s3_parameter query[] = {{"uploads", ""}, {0}};
    vonk_s3_request request = request_for(upload, "POST", query);
    request.headers[0] = mark;
    request.answer = "InitiateMultipartUploadResult";
    vonk_s3_reply reply = {0};
    vonk_status status = vonk_s3_call(&request, &reply, err);
    const char *id = status ? NULL : vonk_xml_text(&reply.xml, 0, "UploadId");
    if (id && *id) {
        vonk_wire_put_u64(&upload->receipt, upload->config.partition);
        vonk_wire_put_str(&upload->receipt, vonk_cstr(id));
        if (!(upload->id = strdup(id))) status = vonk_error_nomem(err);
    } else if (!status) {
        status = vonk_error_set(err, VONK_EIO, "the server named no upload");
    }
    vonk_s3_reply_free(&reply);
    return status;
}

static vonk_status put_piece(vonk_errand *errand, vonk_error *err) {
    piece *self = (piece *)errand;
    char number[24];
    (void)snprintf(number, sizeof number, "%zu", self->number);
    const vonk_s3_parameter query[] = {{"partNumber", number}, {"uploadId", self->upload->id}, {0}};
    vonk_s3_request request = request_for(self->upload, "PUT", query);
    request.body = (vonk_str){self->bytes.at, self->bytes.len};
    vonk_s3_reply reply = {0};
    vonk_status status = vonk_s3_call(&request, &reply, err);
    if (!status && !*reply.etag) status = vonk_error_set(err, VONK_EIO, "the server gave no ETag for what it was sent");
    stpcpy(self->etag, reply.etag);
    vonk_s3_reply_free(&reply);
    return status;
}

static piece *piece_at(vonk_s3_upload *upload, size_t index) { return &upload->ring[index % upload->ring_len]; }

/* Waits until no more than `left` pieces are on their way. */
static vonk_status settle(vonk_s3_upload *upload, size_t left, vonk_error *err) {
    for (; upload->sent - upload->settled > left; upload->settled++) {
        piece *oldest = piece_at(upload, upload->settled);
        if (vonk_errand_finish(&oldest->errand, err)) return err->status;
        vonk_wire_put_str(&upload->receipt, vonk_cstr(oldest->etag));
        oldest->bytes.len = 0;
    }
    return upload->receipt.failed ? vonk_error_nomem(err) : VONK_OK;
}

static vonk_status send_piece(vonk_s3_upload *upload, vonk_error *err) {
    if (upload->sent == MOST_PIECES) return vonk_error_set(err, VONK_ELIMIT, "it is too large for S3");
    if (!upload->id && start(upload, err)) return err->status;
    piece *full = piece_at(upload, upload->sent);
    full->upload = upload;
    full->number = ++upload->sent;
    vonk_errand_start(&full->errand, put_piece);
    return settle(upload, upload->ring_len - 1, err);
}

static vonk_status cannot_write(const vonk_s3_upload *upload, vonk_error *err) {
    return vonk_error_prefix(err, "cannot write %s", upload->path.text);
}

vonk_status vonk_s3_upload_append(vonk_s3_upload *upload, const char *bytes, size_t len, vonk_error *err) {
    vonk_memory *memory = upload->config.memory;
    while (len) {
        vonk_buffer *filling = &piece_at(upload, upload->sent)->bytes;
        /* Doubling now and then lets 10,000 pieces hold the largest object that S3 allows. */
        size_t size = (size_t)FIRST_PIECE_BYTES << (upload->sent / PIECES_OF_A_SIZE);
        size_t taken = vonk_min(len, size - filling->len);
        if ((filling->len + taken > SMALL_BYTES && vonk_buffer_reserve(filling, memory, size, err)) ||
            vonk_buffer_append(filling, memory, bytes, taken, err) || (filling->len == size && send_piece(upload, err)))
            return cannot_write(upload, err);
        bytes += taken;
        len -= taken;
    }
    return VONK_OK;
}

vonk_status vonk_s3_upload_finish(vonk_s3_upload *upload, vonk_error *err) {
    /* An empty object needs one empty piece. */
    bool has_more = piece_at(upload, upload->sent)->bytes.len || !upload->sent;
    if ((has_more && send_piece(upload, err)) || settle(upload, 0, err)) return cannot_write(upload, err);
    /* The driver may have swept already, and would not take this receipt. */
    if (vonk_s3_wait((vonk_s3_client){.killed = upload->config.killed}, 0, err)) return err->status;
    upload->finished = true;
    return VONK_OK;
}

vonk_str vonk_s3_upload_receipt(const vonk_s3_upload *upload) {
    return (vonk_str){upload->receipt.at, upload->receipt.len};
}

void vonk_s3_upload_free(vonk_s3_upload *upload) {
    if (!upload) return;
    upload->abandoned = true;
    for (size_t i = 0; i < upload->ring_len; i++) {
        vonk_errand_drop(&upload->ring[i].errand);
        vonk_buffer_free(&upload->ring[i].bytes);
    }
    if (upload->id && !upload->finished) {
        vonk_s3_config config = vonk_s3_impatient(&upload->config.save->config);
        vonk_error ignored; /* the driver tries again */
        vonk_s3_delete((vonk_s3_client){.config = &config}, upload->path.text, upload->id, &ignored);
    }
    free(upload->id);
    free(upload->receipt.at);
    free(upload);
}
