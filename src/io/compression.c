#include "io/compression.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/util.h"

typedef enum { GOING, ENDED, NO_MEMORY, DAMAGED } outcome;

struct vonk_coder {
    const struct library *library;
    bool compresses;
    const char *complaint; /* the library's own words, if it has any */
    union {
        z_stream gzip;
        bz_stream bzip2;
        lzma_stream xz;
        ZSTD_CCtx *zstd_writer;
        ZSTD_DCtx *zstd_reader;
    };
};

static void advance(vonk_flow *flow, size_t in_left, size_t room_left) {
    flow->in = (vonk_str){flow->in.at + (flow->in.len - in_left), in_left};
    flow->out += flow->room - room_left;
    flow->room = room_left;
}

static bool gzip_start(vonk_coder *coder) {
    enum { GZIP_WRAPPER = 16, MEMORY_LEVEL = 8 };
    if (!coder->compresses) return inflateInit2(&coder->gzip, MAX_WBITS + GZIP_WRAPPER) == Z_OK;
    return deflateInit2(&coder->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, MEMORY_LEVEL,
                        Z_DEFAULT_STRATEGY) == Z_OK;
}

static outcome gzip_step(vonk_coder *coder, vonk_flow *flow) {
    z_stream *stream = &coder->gzip;
    stream->next_in = (const Bytef *)flow->in.at;
    stream->avail_in = (uInt)flow->in.len;
    stream->next_out = (Bytef *)flow->out;
    stream->avail_out = (uInt)flow->room;
    int code = coder->compresses ? deflate(stream, flow->last ? Z_FINISH : Z_NO_FLUSH) : inflate(stream, Z_NO_FLUSH);
    advance(flow, stream->avail_in, stream->avail_out);
    coder->complaint = stream->msg;
    if (code == Z_OK || code == Z_BUF_ERROR) return GOING;
    if (code == Z_STREAM_END) return ENDED;
    return code == Z_MEM_ERROR ? NO_MEMORY : DAMAGED;
}

static void gzip_end(vonk_coder *coder) { (coder->compresses ? deflateEnd : inflateEnd)(&coder->gzip); }

static bool bzip2_start(vonk_coder *coder) {
    bz_stream *stream = &coder->bzip2;
    return (coder->compresses ? BZ2_bzCompressInit(stream, 9, 0, 0) : BZ2_bzDecompressInit(stream, 0, 0)) == BZ_OK;
}

static outcome bzip2_step(vonk_coder *coder, vonk_flow *flow) {
    bz_stream *stream = &coder->bzip2;
    stream->next_in = (char *)flow->in.at;
    stream->avail_in = (unsigned)flow->in.len;
    stream->next_out = flow->out;
    stream->avail_out = (unsigned)flow->room;
    int code = coder->compresses ? BZ2_bzCompress(stream, flow->last ? BZ_FINISH : BZ_RUN) : BZ2_bzDecompress(stream);
    advance(flow, stream->avail_in, stream->avail_out);
    if (code >= 0) return code == BZ_STREAM_END ? ENDED : GOING;
    return code == BZ_MEM_ERROR ? NO_MEMORY : DAMAGED;
}

static void bzip2_end(vonk_coder *coder) {
    (coder->compresses ? BZ2_bzCompressEnd : BZ2_bzDecompressEnd)(&coder->bzip2);
}

static bool xz_start(vonk_coder *coder) {
    enum { PRESET = 1 }; /* 9 MB for each task; the usual 6 takes 94 */
    if (coder->compresses) return lzma_easy_encoder(&coder->xz, PRESET, LZMA_CHECK_CRC64) == LZMA_OK;
    return lzma_stream_decoder(&coder->xz, UINT64_MAX, 0) == LZMA_OK;
}

static outcome xz_step(vonk_coder *coder, vonk_flow *flow) {
    lzma_stream *stream = &coder->xz;
    stream->next_in = (const uint8_t *)flow->in.at;
    stream->avail_in = flow->in.len;
    stream->next_out = (uint8_t *)flow->out;
    stream->avail_out = flow->room;
    lzma_ret code = lzma_code(stream, flow->last ? LZMA_FINISH : LZMA_RUN);
    advance(flow, stream->avail_in, stream->avail_out);
    if (code == LZMA_OK || code == LZMA_BUF_ERROR) return GOING;
    if (code == LZMA_STREAM_END) return ENDED;
    return code == LZMA_MEM_ERROR ? NO_MEMORY : DAMAGED;
}

static void xz_end(vonk_coder *coder) { lzma_end(&coder->xz); }

static bool zstd_start(vonk_coder *coder) {
    if (!coder->compresses) return (coder->zstd_reader = ZSTD_createDCtx()) != NULL;
    coder->zstd_writer = ZSTD_createCCtx();
    return coder->zstd_writer && !ZSTD_isError(ZSTD_CCtx_setParameter(coder->zstd_writer, ZSTD_c_checksumFlag, 1));
}

static outcome zstd_step(vonk_coder *coder, vonk_flow *flow) {
    ZSTD_inBuffer in = {flow->in.at, flow->in.len, 0};
    ZSTD_outBuffer out = {flow->out, flow->room, 0};
    size_t code = coder->compresses
                      ? ZSTD_compressStream2(coder->zstd_writer, &out, &in, flow->last ? ZSTD_e_end : ZSTD_e_continue)
                      : ZSTD_decompressStream(coder->zstd_reader, &out, &in);
    advance(flow, in.size - in.pos, out.size - out.pos);
    if (!ZSTD_isError(code)) return !code && (flow->last || !coder->compresses) ? ENDED : GOING;
    coder->complaint = ZSTD_getErrorName(code);
    return ZSTD_getErrorCode(code) == ZSTD_error_memory_allocation ? NO_MEMORY : DAMAGED;
}

static void zstd_end(vonk_coder *coder) {
    (void)(coder->compresses ? ZSTD_freeCCtx(coder->zstd_writer) : ZSTD_freeDCtx(coder->zstd_reader));
}

static const struct library {
    const char *name, *extension;
    bool (*start)(vonk_coder *coder);
    outcome (*step)(vonk_coder *coder, vonk_flow *flow);
    void (*end)(vonk_coder *coder); /* also after a failed start */
} libraries[] = {
    [VONK_UNCOMPRESSED] = {.extension = ""},
    [VONK_GZIP] = {"gzip", ".gz", gzip_start, gzip_step, gzip_end},
    [VONK_BZIP2] = {"bzip2", ".bz2", bzip2_start, bzip2_step, bzip2_end},
    [VONK_XZ] = {"xz", ".xz", xz_start, xz_step, xz_end},
    [VONK_ZSTD] = {"zstd", ".zst", zstd_start, zstd_step, zstd_end},
};

vonk_compression vonk_compression_of(const char *path) {
    const char *dot = strrchr(path, '.');
    for (size_t i = VONK_GZIP; dot && i < VONK_LENGTH(libraries); i++)
        if (!strcasecmp(dot, libraries[i].extension) || !strcasecmp(dot + 1, libraries[i].name))
            return (vonk_compression)i;
    return VONK_UNCOMPRESSED;
}

const char *vonk_compression_extension(vonk_compression compression) { return libraries[compression].extension; }

vonk_coder *vonk_coder_create(vonk_compression compression, bool compresses, vonk_error *err) {
    vonk_coder *coder = calloc(1, sizeof *coder);
    if (coder) {
        coder->library = &libraries[compression];
        coder->compresses = compresses;
        if (coder->library->start(coder)) return coder;
    }
    vonk_coder_free(coder);
    vonk_error_nomem(err);
    return NULL;
}

vonk_status vonk_coder_step(vonk_coder *coder, vonk_flow *flow, bool *ended, vonk_error *err) {
    outcome result = coder->library->step(coder, flow);
    *ended = result == ENDED;
    if (result == NO_MEMORY) return vonk_error_nomem(err);
    if (result != DAMAGED) return VONK_OK;
    return vonk_error_set(err, VONK_ECORRUPT, "it is damaged, or not %s data%s%s", coder->library->name,
                          coder->complaint ? ": " : "", coder->complaint ? coder->complaint : "");
}

void vonk_coder_free(vonk_coder *coder) {
    if (coder) coder->library->end(coder);
    free(coder);
}
