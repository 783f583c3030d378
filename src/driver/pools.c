/* Spark's allocation file: <allocations><pool name="..."><schedulingMode/><weight/><minShare/></pool></allocations>. */
#include <expat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/settings_values.h"
#include "driver/context.h"
#include "io/fs.h"

typedef struct {
    vonk_pools *pools;
    vonk_error *err;
    XML_Parser xml;
    bool in_pool;
    char text[64]; /* of the current element, without white space */
    size_t text_len;
} reader;

static void start_element(void *argument, const char *element, const char **attributes) {
    reader *r = argument;
    r->text_len = 0;
    if (r->err->status || strcmp(element, "pool") != 0) return;
    while (*attributes && strcmp(*attributes, "name") != 0) attributes += 2;
    char *name = *attributes ? strdup(attributes[1]) : NULL;
    r->in_pool = name && vonk_vec_push(r->pools, (vonk_sched_pool){.name = name, .weight = 1});
    if (r->in_pool) return;
    free(name);
    if (*attributes)
        vonk_error_nomem(r->err);
    else
        vonk_error_set(r->err, VONK_EINVAL, "a pool has no name");
    XML_StopParser(r->xml, XML_FALSE);
}

static void add_text(void *argument, const char *text, int len) {
    reader *r = argument;
    for (int i = 0; i < len; i++)
        if (r->text_len + 1 < sizeof r->text && (r->text_len || text[i] > ' ')) r->text[r->text_len++] = text[i];
}

static void end_element(void *argument, const char *element) {
    static const vonk_setting_entry fields[] = {
        {"schedulingMode", VONK_SETTING_CHOICE, .choices = "FIFO|FAIR"},
        {"weight", VONK_SETTING_COUNT, .least = 1, .most = INT32_MAX},
        {"minShare", VONK_SETTING_COUNT, .most = INT32_MAX},
    };
    reader *r = argument;
    if (strcmp(element, "pool") == 0) r->in_pool = false;
    while (r->text_len && r->text[r->text_len - 1] <= ' ') r->text_len--;
    r->text[r->text_len] = '\0';
    for (size_t i = 0; r->in_pool && r->text_len && !r->err->status && i < VONK_LENGTH(fields); i++) {
        if (strcmp(element, fields[i].key) != 0) continue;
        vonk_sched_pool *pool = &r->pools->at[r->pools->len - 1];
        int64_t value = 0;
        if (vonk_setting_parse(&fields[i], r->text, &value, r->err)) XML_StopParser(r->xml, XML_FALSE);
        if (i == 0)
            pool->fair = value;
        else
            *(i == 1 ? &pool->weight : &pool->min_share) = (int32_t)value;
    }
}

static vonk_status parse(reader *r, int fd) {
    XML_SetUserData(r->xml, r);
    XML_SetElementHandler(r->xml, start_element, end_element);
    XML_SetCharacterDataHandler(r->xml, add_text);
    char chunk[4096];
    for (ssize_t len = 1, offset = 0; len; offset += len) {
        if ((len = vonk_read_at(fd, chunk, sizeof chunk, (uint64_t)offset)) < 0)
            return vonk_error_errno(r->err, "reading");
        if (XML_Parse(r->xml, chunk, (int)len, !len) == XML_STATUS_OK) continue;
        enum XML_Error code = XML_GetErrorCode(r->xml);
        if (!r->err->status)
            vonk_error_set(r->err, code == XML_ERROR_NO_MEMORY ? VONK_ENOMEM : VONK_EINVAL, "%s",
                           XML_ErrorString(code));
        return vonk_error_prefix(r->err, "line %lu", XML_GetCurrentLineNumber(r->xml));
    }
    return VONK_OK;
}

vonk_status vonk_pools_read(const vonk_settings *settings, vonk_pools *pools, vonk_error *err) {
    const char *path = settings->allocation_file;
    int fd = vonk_fs_open_whole(path, settings, err);
    if (fd < 0) return vonk_error_prefix(err, "spark.scheduler.allocation.file");
    err->status = VONK_OK;
    reader r = {.pools = pools, .err = err, .xml = XML_ParserCreate(NULL)};
    vonk_status status = r.xml ? parse(&r, fd) : vonk_error_nomem(err);
    close(fd);
    XML_ParserFree(r.xml);
    return status ? vonk_error_prefix(err, "%s (spark.scheduler.allocation.file)", path) : VONK_OK;
}

void vonk_pools_free(vonk_pools *pools) {
    for (size_t i = 0; i < pools->len; i++) free((void *)pools->at[i].name);
    vonk_vec_free(pools);
}
