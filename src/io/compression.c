#include "io/compression.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <pthread.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/library.h"
#include "base/util.h"

/* ISA-L is opened on first use: Debian has no static build of it, and programs may be linked with -static. */
#define EACH_ISAL_FUNCTION(X) X(deflate_init) X(deflate) X(inflate_init) X(inflate) X(read_gzip_header)
#define DECLARE(name) __typeof__(isal_##name) *(name);
#define NAME(name) "isal_" #name,
static struct { EACH_ISAL_FUNCTION(DECLARE) } isal;
static vonk_error isal_failure;

static void load_isal(void) {
    static const char *const names[] = {EACH_ISAL_FUNCTION(NAME) NULL};
    vonk_library_load("libisal.so.2", names, &isal, "gzip needs ISA-L (Debian's libisal2)", &isal_failure);
}

typedef enum { GOING, ENDED, NO_MEMORY, DAMAGED } outcome;

typedef struct {
    struct inflate_state state;
    /* isal_inflate loses its place in a header that spans two steps, so that is read apart. */
    struct isal_gzip_header header;
    bool past_header;
} gzip_reader;

typedef struct {
    struct isal_zstream stream;
    uint8_t workspace[ISAL_DEF_LVL3_DEFAULT];
} gzip_writer;

struct vonk_coder {
    const struct library *library;
    bool compresses;
    const char *complaint; /* the library's own words, if it has any */
    union {
        gzip_reader *gzip_reader;
        gzip_writer *gzip_writer;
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
    if (coder->compresses) {
        gzip_writer *writer = coder->gzip_writer = calloc(1, sizeof *writer);
        if (!writer) return false;
        isal.deflate_init(&writer->stream);
        writer->stream.gzip_flag = IGZIP_GZIP;
        writer->stream.level = 3; /* below this, the bytes can depend on the stream's address */
        writer->stream.level_buf = writer->workspace;
        writer->stream.level_buf_size = sizeof writer->workspace;
        return true;
    }
    gzip_reader *reader = coder->gzip_reader = malloc(sizeof *reader);
    if (!reader) return false;
    isal.inflate_init(&reader->state);
    reader->state.crc_flag = ISAL_GZIP_NO_HDR_VER; /* it still checks the trailer */
    reader->header = (struct isal_gzip_header){0};
    reader->past_header = false;
    return true;
}

static outcome gzip_compress(struct isal_zstream *stream, vonk_flow *flow) {
    stream->next_in = (uint8_t *)flow->in.at;
    stream->avail_in = (uint32_t)flow->in.len;
    stream->next_out = (uint8_t *)flow->out;
    stream->avail_out = (uint32_t)flow->room;
    stream->end_of_stream = flow->last;
    int code = isal.deflate(stream);
    advance(flow, stream->avail_in, stream->avail_out);
    if (code != COMP_OK) return DAMAGED;
    return stream->internal_state.state == ZSTATE_END ? ENDED : GOING;
}

static outcome gzip_step(vonk_coder *coder, vonk_flow *flow) {
    if (coder->compresses) return gzip_compress(&coder->gzip_writer->stream, flow);
    gzip_reader *reader = coder->gzip_reader;
    struct inflate_state *state = &reader->state;
    state->next_in = (uint8_t *)flow->in.at;
    state->avail_in = (uint32_t)flow->in.len;
    state->next_out = (uint8_t *)flow->out;
    state->avail_out = (uint32_t)flow->room;
    int code = reader->past_header ? ISAL_DECOMP_OK : isal.read_gzip_header(state, &reader->header);
    reader->past_header = code == ISAL_DECOMP_OK;
    if (reader->past_header) code = isal.inflate(state);
    advance(flow, state->avail_in, state->avail_out);
    if (code == ISAL_INCORRECT_CHECKSUM) coder->complaint = "a checksum is wrong";
    if (code != ISAL_DECOMP_OK && code != ISAL_END_INPUT) return DAMAGED;
    return state->block_state == ISAL_BLOCK_FINISH ? ENDED : GOING;
}

static void gzip_end(vonk_coder *coder) {
    free(coder->compresses ? (void *)coder->gzip_writer : (void *)coder->gzip_reader);
}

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
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (compression == VONK_GZIP && !pthread_once(&once, load_isal) && isal_failure.status) {
        *err = isal_failure;
        return NULL;
    }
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
