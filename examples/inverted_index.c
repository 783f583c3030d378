/* Lists the documents that each word is in: id<TAB>text lines in, word<TAB>id,id,... lines out, with the ids rising.
 * A word is a run of ASCII letters and digits, in lower case. */
#include <ctype.h>
#include <vonk.h>

VONK_RECORD(Posting, (vonk_str, word), (int64_t, document));
VONK_LIST(Documents, int64_t);

static void postings_of(vonk_str line, vonk_out_Posting out) {
    int64_t document;
    if (!vonk_trim(line).len) return;
    if (!vonk_scan_i64(&line, '\t', &document)) {
        vonk_fail_at(line, "expected id<TAB>text");
        return;
    }
    char *plain = vonk_alloc(line.len);
    if (!plain) return;
    for (size_t i = 0; i < line.len; i++) {
        unsigned char c = (unsigned char)line.at[i];
        plain[i] = isalnum(c) ? (char)tolower(c) : ' ';
    }
    vonk_str text = {plain, line.len}, word;
    while (vonk_scan_word(&text, &word)) vonk_emit_Posting(out, (Posting){word, document});
}
VONK_FLAT_MAP(postings_of, vonk_str, Posting);

static Documents sorted_set(Documents documents) {
    int64_t *ids = vonk_sorted(vonk_span_int64_t(documents.at, documents.len), VONK_ASCENDING);
    if (!ids) return documents;
    size_t kept = 0;
    for (size_t i = 0; i < documents.len; i++)
        if (!kept || ids[i] != ids[kept - 1]) ids[kept++] = ids[i];
    return (Documents){ids, kept};
}
VONK_MAP(sorted_set, Documents, Documents);

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc != 3) return vonk_usage(ctx, "inverted_index DOCUMENTS OUTPUT_DIR");

    vonk_rdd *postings = vonk_flat_map(vonk_text_file(ctx, argv[1], 0), postings_of_fn());
    vonk_rdd *index = vonk_map_values(vonk_group_by_key(postings, VONK_AUTO), sorted_set_fn());
    vonk_status status = vonk_save_as_text_file(index, argv[2], NULL);

    vonk_stop(ctx);
    return status;
}
