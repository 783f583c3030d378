/* A task's side of a save. What S3 calls the parts of an upload are pieces here, since a part is a file. */
#include <stdio.h>
#include <vonk/text.h>

#include "base/util.h"
#include "io/s3/folders.h"
#include "io/s3/request.h"
#include "io/s3/save.h"

enum { FIRST_PIECE_BYTES = 8 << 20, PIECES_OF_A_SIZE = 1000, MOST_PIECES = 10000, SMALL_BYTES = 256 << 10 };

vonk_s3_path vonk_s3_part_path(const vonk_s3_save *save, size_t partition) {
    vonk_s3_path path;
    (void)snprintf(path.text, sizeof path.text, "%s/part-%05zu%s", save->target, partition, save->extension);
    return path;
}

static vonk_status start(vonk_s3_upload *upload, vonk_s3_request request, vonk_s3_reply *reply, vonk_error *err) {
    char mark[64];
    (void)snprintf(mark, sizeof mark, "x-amz-meta-vonk-writer: %s", upload->save->run);
    request.method = "POST";
    request.query = (vonk_s3_parameter[]){{"uploads", ""}, {0}};
    request.headers[0] = mark;
    request.answer = "InitiateMultipartUploadResult";
    if (vonk_s3_call(&request, reply, err)) return err->status;
    const char *id = vonk_xml_text(&reply->xml, 0, "UploadId");
    if (!id || !*id) return vonk_error_set(err, VONK_EIO, "the server named no upload");
    if (!(upload->id = strdup(id))) return vonk_error_nomem(err);
    vonk_wire_put_u64(&upload->receipt, upload->partition);
    vonk_wire_put_str(&upload->receipt, vonk_cstr(id));
    return VONK_OK;
}

static vonk_status put_piece(vonk_s3_upload *upload, vonk_s3_request request, vonk_s3_reply *reply, vonk_error *err) {
    if (++upload->pieces > MOST_PIECES) return vonk_error_set(err, VONK_ELIMIT, "it is too large for S3");
    char number[24];
    (void)snprintf(number, sizeof number, "%zu", upload->pieces);
    request.method = "PUT";
    request.query = (vonk_s3_parameter[]){{"partNumber", number}, {"uploadId", upload->id}, {0}};
    request.body = (vonk_str){upload->piece.at, upload->piece.len};
    if (vonk_s3_call(&request, reply, err)) return err->status;
    if (!*reply->etag) return vonk_error_set(err, VONK_EIO, "the server gave no ETag for what it was sent");
    vonk_wire_put_str(&upload->receipt, vonk_cstr(reply->etag));
    upload->piece.len = 0;
    return upload->receipt.failed ? vonk_error_nomem(err) : VONK_OK;
}

static vonk_status send_piece(vonk_s3_upload *upload, vonk_error *err) {
    vonk_s3_path path = vonk_s3_part_path(upload->save, upload->partition);
    vonk_s3_request request = {{&upload->save->config, upload->killed}, .path = path.text};
    vonk_s3_reply reply = {0};
    vonk_status status = upload->id ? VONK_OK : start(upload, request, &reply, err);
    if (!status) status = put_piece(upload, request, &reply, err);
    vonk_s3_reply_free(&reply);
    return status ? vonk_error_prefix(err, "cannot write %s", path.text) : VONK_OK;
}

vonk_status vonk_s3_upload_append(vonk_s3_upload *upload, const char *bytes, size_t len, vonk_error *err) {
    vonk_buffer *piece = &upload->piece;
    while (len) {
        /* Doubling now and then lets 10,000 pieces hold the largest object that S3 allows. */
        size_t size = (size_t)FIRST_PIECE_BYTES << (upload->pieces / PIECES_OF_A_SIZE);
        size_t taken = vonk_min(len, size - piece->len);
        if ((piece->len + taken > SMALL_BYTES && vonk_buffer_reserve(piece, upload->memory, size, err)) ||
            vonk_buffer_append(piece, upload->memory, bytes, taken, err) ||
            (piece->len == size && send_piece(upload, err)))
            return err->status;
        bytes += taken;
        len -= taken;
    }
    return VONK_OK;
}

vonk_status vonk_s3_upload_finish(vonk_s3_upload *upload, vonk_error *err) {
    /* An empty object needs one empty piece. */
    if ((upload->piece.len || !upload->pieces) && send_piece(upload, err)) return err->status;
    /* The driver may have swept already, and would not take this receipt. */
    if (vonk_s3_wait((vonk_s3_client){.killed = upload->killed}, 0, err)) return err->status;
    upload->finished = true;
    return VONK_OK;
}

void vonk_s3_upload_close(vonk_s3_upload *upload) {
    vonk_buffer_free(&upload->piece);
    if (upload->id && !upload->finished) {
        vonk_s3_config config = vonk_s3_impatient(&upload->save->config);
        vonk_error ignored; /* the driver tries again */
        vonk_s3_delete((vonk_s3_client){.config = &config}, vonk_s3_part_path(upload->save, upload->partition).text,
                       upload->id, &ignored);
    }
    free(upload->id);
    free(upload->receipt.at);
}
