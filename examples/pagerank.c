/* Ten rounds of PageRank: source,target lines in, node,rank lines out.
 *
 * Every source starts at rank 1. In a round, each node that has both links and a rank shares the rank evenly over its
 * links, repeated ones included. A node that receives something gets 0.15 + 0.85 * the sum; the others lose their
 * rank. */
#include <vonk.h>

enum { ROUNDS = 10 };

VONK_RECORD(Edge, (int64_t, source), (int64_t, target));
VONK_LIST(Links, int64_t);
VONK_RECORD(Page, (Links, links), (double, rank));
VONK_RECORD(Share, (int64_t, target), (double, amount));

static void parse(vonk_str line, vonk_out_Edge out) {
    int64_t ends[2];
    if (vonk_scan_row_i64(line, ',', ends, 2)) vonk_emit_Edge(out, (Edge){ends[0], ends[1]});
}
VONK_FLAT_MAP(parse, vonk_str, Edge);

static double first_rank(Links links) {
    (void)links;
    return 1;
}
VONK_MAP(first_rank, Links, double);

static void share(Page page, vonk_out_Share out) {
    double amount = page.rank / (double)page.links.len;
    for (size_t i = 0; i < page.links.len; i++) vonk_emit_Share(out, (Share){page.links.at[i], amount});
}
VONK_FLAT_MAP(share, Page, Share);

static double add(double a, double b) { return a + b; }
VONK_REDUCE(add, double);

static double damp(double sum) { return 0.15 + 0.85 * sum; }
VONK_MAP(damp, double, double);

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc != 3) return vonk_usage(ctx, "pagerank EDGES OUTPUT_DIR");

    vonk_rdd *edges = vonk_flat_map(vonk_text_file(ctx, argv[1], 0), parse_fn());
    vonk_rdd *links = vonk_cache(vonk_group_by_key(edges, VONK_AUTO));

    vonk_marker mark = vonk_mark(ctx);
    vonk_rdd *ranks = vonk_map_values(links, first_rank_fn());
    /* The ranks keep the partitioner of the links, so a round shuffles only the shares. */
    for (int round = 0; round < ROUNDS; round++) {
        vonk_rdd *pages = vonk_values(vonk_join(links, ranks, VONK_AUTO));
        vonk_rdd *sums = vonk_reduce_by_key(vonk_flat_map(pages, share_fn()), add_fn(), VONK_AUTO);
        ranks = vonk_map_values(sums, damp_fn());
    }
    vonk_release_since(mark, ranks); /* so that each round's shuffle is freed once the next has read it */

    vonk_save_options csv = {.separator = ","};
    vonk_status status = vonk_save_as_text_file_with(ranks, argv[2], &csv, NULL);

    vonk_stop(ctx);
    return status;
}
