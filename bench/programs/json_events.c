/* Adds up the page views in files of JSON lines. Writes country<TAB>page<TAB>views<TAB>milliseconds lines.
 *
 * A view is {"type": "view", "user": {"country": ...}, "page": ..., "ms": ...}, with any other members, in any order.
 * The reader only finds where values end: it does not validate them, and leaves escapes as they are. */
#include <string.h>
#include <vonk.h>

VONK_RECORD(Place, (vonk_str, country), (vonk_str, page));
VONK_RECORD(Total, (int64_t, views), (int64_t, ms));
VONK_RECORD(View, (Place, place), (Total, total));

/* Consumes the rest of a string and its closing quote, which follows an even number of backslashes. */
static void skip_string(vonk_str *text) {
    for (vonk_str part; vonk_scan_field(text, '"', &part);) {
        size_t backslashes = 0;
        while (backslashes < part.len && part.at[part.len - 1 - backslashes] == '\\') backslashes++;
        if (backslashes % 2 == 0) return;
    }
}

/* Consumes a name or a value, and the ':', ',' or '}' that ends it. A string comes without its quotes. */
static bool scan_json(vonk_str *text, vonk_str *value) {
    const char *start = text->at;
    for (int depth = 0; text->len;) {
        char c = *text->at++;
        text->len--;
        if (c == '"') {
            skip_string(text);
        } else if (!depth && (c == ':' || c == ',' || c == '}')) {
            *value = vonk_trim((vonk_str){start, (size_t)(text->at - 1 - start)});
            if (value->len >= 2 && value->at[0] == '"') *value = (vonk_str){value->at + 1, value->len - 2};
            return true;
        } else if (c == '{' || c == '[') {
            depth++;
        } else if (c == '}' || c == ']') {
            depth--;
        }
    }
    return false;
}

static bool is(vonk_str text, const char *word) {
    return text.at && text.len == strlen(word) && memcmp(text.at, word, text.len) == 0;
}

/* What follows an object's opening brace. */
static vonk_str members(vonk_str object) {
    return object.len && object.at[0] == '{' ? (vonk_str){object.at + 1, object.len - 1} : (vonk_str){0};
}

static void parse(vonk_str line, vonk_out_View out) {
    vonk_str name, value, type = {0}, user = {0}, ms = {0};
    View view = {.total.views = 1};
    for (vonk_str rest = members(line); scan_json(&rest, &name) && scan_json(&rest, &value);) {
        if (is(name, "type")) type = value;
        if (is(name, "user")) user = value;
        if (is(name, "page")) view.place.page = value;
        if (is(name, "ms")) ms = value;
    }
    if (!type.at) vonk_fail_at(line, "expected a JSON object with a type");
    if (!is(type, "view")) return;
    for (vonk_str rest = members(user); scan_json(&rest, &name) && scan_json(&rest, &value);)
        if (is(name, "country")) view.place.country = value;
    if (view.place.country.at && view.place.page.at && ms.at && vonk_scan_i64(&ms, ',', &view.total.ms))
        vonk_emit_View(out, view);
    else
        vonk_fail_at(line, "a view needs user.country, page and ms");
}
VONK_FLAT_MAP(parse, vonk_str, View);

static Total add(Total a, Total b) { return (Total){a.views + b.views, a.ms + b.ms}; }
VONK_REDUCE(add, Total);

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc != 3) return vonk_usage(ctx, "json_events EVENTS OUTPUT_DIR");

    vonk_rdd *views = vonk_flat_map(vonk_text_file(ctx, argv[1], 0), parse_fn());
    vonk_status status = vonk_save_as_text_file(vonk_reduce_by_key(views, add_fn(), VONK_AUTO), argv[2], NULL);

    vonk_stop(ctx);
    return status;
}
