/* Each user's five best items: user,item,score lines in and out. Of equal scores, the lesser item is the better. */
#include <vonk.h>

enum { K = 5 };

VONK_RECORD(Scored, (int64_t, item), (double, score));
VONK_RECORD(Row, (int64_t, user), (Scored, scored));
VONK_ARRAY(Podium, Scored, K);
VONK_RECORD(Best, (Podium, podium), (int64_t, count));

static Row parse(vonk_str line) {
    Row row = {0};
    if (!vonk_scan_i64(&line, ',', &row.user) || !vonk_scan_i64(&line, ',', &row.scored.item) ||
        !vonk_scan_f64(&line, ',', &row.scored.score) || line.len)
        vonk_fail_at(line, "expected user,item,score");
    return row;
}
VONK_MAP(parse, vonk_str, Row);

static bool beats(Scored a, Scored b) { return a.score > b.score || (a.score == b.score && a.item < b.item); }

static Best insert(Best best, Scored scored) {
    if (best.count == K && !beats(scored, best.podium.at[K - 1])) return best;
    int64_t place = best.count < K ? best.count++ : K - 1;
    for (; place > 0 && beats(scored, best.podium.at[place - 1]); place--)
        best.podium.at[place] = best.podium.at[place - 1];
    best.podium.at[place] = scored;
    return best;
}
VONK_FOLD(insert, Best, Scored);

static Best merge(Best a, Best b) {
    for (int64_t i = 0; i < b.count; i++) a = insert(a, b.podium.at[i]);
    return a;
}
VONK_REDUCE(merge, Best);

static void winners(Best best, vonk_out_Scored out) {
    for (int64_t i = 0; i < best.count; i++) vonk_emit_Scored(out, best.podium.at[i]);
}
VONK_FLAT_MAP(winners, Best, Scored);

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc != 3) return vonk_usage(ctx, "top_k SCORES OUTPUT_DIR");

    Best none = {0};
    vonk_rdd *rows = vonk_map(vonk_text_file(ctx, argv[1], 0), parse_fn());
    vonk_rdd *best = vonk_aggregate_by_key(rows, vonk_ref_Best(&none), insert_fn(), merge_fn(), VONK_AUTO);
    vonk_save_options csv = {.separator = ","};
    vonk_status status = vonk_save_as_text_file_with(vonk_flat_map_values(best, winners_fn()), argv[2], &csv, NULL);

    vonk_stop(ctx);
    return status;
}
