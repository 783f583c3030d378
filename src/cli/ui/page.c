#include "cli/ui/page.h"

#include <sys/stat.h>

#include "base/util.h"
#include "cli/ui/views.h"
#include "io/s3/copy.h"

/* The files of page/ go into the command, around the place for the data. */
#define FILE_TEXT(name) ".incbin \"" VONK_PAGE_FOLDER "/" name "\"\n"
#define TEXT(text) ".ascii \"" text "\"\n"
/* clang-format off */
__asm__(".pushsection .rodata\n"
        "vonk_ui_before_data:\n"
        FILE_TEXT("head.html") TEXT("<style>") FILE_TEXT("page.css") TEXT("</style>")
        TEXT("<body><noscript>This page needs JavaScript.</noscript><script id=data type=application/json>") ".byte 0\n"
        "vonk_ui_after_data:\n"
        TEXT("</script><script>") FILE_TEXT("parts.js") FILE_TEXT("findings.js") FILE_TEXT("graph.js")
        FILE_TEXT("timeline.js") FILE_TEXT("tables.js") FILE_TEXT("page.js") TEXT("</script></html>\\n") ".byte 0\n"
        ".popsection");
/* clang-format on */
__attribute__((visibility("hidden"))) extern const char vonk_ui_before_data[], vonk_ui_after_data[];

/* Only `<` can end a script element or start a comment in it, and in JSON it stands only inside strings. */
static int write_data(const char *text, size_t len, void *page) {
    for (const char *c = text; c < text + len; c++)
        if (*c == '<' ? fputs("\\u003c", page) < 0 : putc_unlocked(*c, (FILE *)page) < 0) return -1;
    return 0;
}

char *vonk_ui_page(vonk_ui_app *app, bool live) {
    json_t *summary = vonk_ui_summarise(app);
    vonk_ui_set(summary, "live", json_boolean(live));
    char *text = NULL;
    size_t len = 0;
    FILE *page = open_memstream(&text, &len);
    vonk_ui_need(page && fputs(vonk_ui_before_data, page) >= 0 &&
                 !json_dump_callback(summary, write_data, page, JSON_COMPACT) && fputs(vonk_ui_after_data, page) >= 0 &&
                 !fclose(page));
    json_decref(summary);
    return text;
}

static bool is_same_file(FILE *open, const char *path) {
    struct stat a, b;
    return !fstat(fileno(open), &a) && !stat(path, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static vonk_status write_file(const char *path, const char *page, vonk_error *err) {
    FILE *file = fopen(path, "we");
    bool written = file && fputs(page, file) >= 0;
    written &= file && !fclose(file);
    return written ? VONK_OK : vonk_error_errno(err, "writing %s", path);
}

static vonk_status put_object(const char *path, const char *page, vonk_error *err) {
    vonk_settings settings = {0};
    vonk_status status = vonk_settings_resolve(&settings, err);
    if (!status) status = vonk_s3_put(path, (vonk_str){page, strlen(page)}, &settings, err);
    vonk_settings_free(&settings);
    return status;
}

vonk_status vonk_ui_write_report(vonk_ui_source *source, const char *path, vonk_error *err) {
    if (vonk_ui_source_read(source, err)) return err->status;
    if (!source->file)
        return vonk_error_set(
            err, VONK_EEMPTY,
            "%s was not written: the program left no event log in %s. Either it made no context, or it "
            "sets spark.eventLog.* itself",
            path, source->path);
    if (is_same_file(source->file, path)) return vonk_error_set(err, VONK_EINVAL, "%s is the log itself", path);
    char *page = vonk_ui_page(&source->app, false);
    vonk_status status = (vonk_is_s3(path) ? put_object : write_file)(path, page, err);
    free(page);
    return status;
}
