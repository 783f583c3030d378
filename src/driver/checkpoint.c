#include "driver/checkpoint.h"

#include <inttypes.h>
#include <stdio.h>

#include "driver/job.h"
#include "io/fs.h"
#include "io/input.h"

typedef VONK_VEC(vonk_node *) node_list;

static vonk_status add_dir(vonk_ctx *ctx, const char *dir, vonk_error *err) {
    char *parent = vonk_fs_folder(dir ? dir : "", err), *own = NULL;
    if (!parent) return err->status;
    if (asprintf(&own, "%s/%s", parent, ctx->app_id) < 0) own = NULL;
    free(parent);
    vonk_lock(ctx);
    bool added = own && vonk_vec_push(&ctx->checkpoint_dirs, own);
    vonk_unlock(ctx);
    if (added) return VONK_OK;
    free(own);
    return vonk_error_nomem(err);
}

vonk_status vonk_set_checkpoint_dir(vonk_ctx *ctx, const char *dir, vonk_error *err) {
    if (!vonk_usable(ctx)) return vonk_check_context(ctx, err);
    vonk_error outcome = {VONK_OK, ""};
    if (add_dir(ctx, dir, &outcome)) vonk_error_prefix(&outcome, "the checkpoint folder");
    return vonk_report(&outcome, err);
}

/* NULL if none is set. It lasts as long as the context. */
static const char *current_dir(vonk_ctx *ctx) {
    vonk_lock(ctx);
    const char *dir = ctx->checkpoint_dirs.len ? ctx->checkpoint_dirs.at[ctx->checkpoint_dirs.len - 1] : NULL;
    vonk_unlock(ctx);
    return dir;
}

vonk_rdd *vonk_checkpoint(vonk_rdd *rdd) {
    vonk_builder b;
    vonk_node *node = vonk_begin(&b, "checkpoint", rdd);
    if (!rdd || rdd->error) return rdd ? rdd : &vonk_null_rdd;
    if (!node || !current_dir(rdd->ctx)) {
        vonk_build_fail(&b, VONK_EINVAL, "there is no checkpoint folder; call vonk_set_checkpoint_dir first");
        return vonk_end(&b, NULL);
    }
    vonk_lock(rdd->ctx);
    if (!node->checkpoint && !node->checkpointing) vonk_node_mark(node, true);
    vonk_unlock(rdd->ctx);
    return rdd;
}

/* Lists the marked nodes in a lineage. With the lock held; false when out of memory. */
static bool find_marked(vonk_node *last, node_list *marked) {
    node_list stack = {0};
    vonk_idmap seen = {0};
    bool good = vonk_vec_push(&stack, last);
    while (good && stack.len) {
        vonk_node *node = stack.at[--stack.len];
        if (node->checkpoint || vonk_idmap_get(&seen, (uint64_t)node->id)) continue;
        good =
            vonk_idmap_put(&seen, (uint64_t)node->id, node) && (!node->wants_checkpoint || vonk_vec_push(marked, node));
        for (size_t i = 0; good && i < node->dep_count; i++)
            good = vonk_vec_push(&stack, vonk_dep_node(&node->deps[i]));
    }
    vonk_vec_free(&stack);
    vonk_idmap_free(&seen);
    return good;
}

typedef struct {
    vonk_chore chore;
    vonk_node *node;
} lineage_cut;

static void cut_lineage(vonk_chore *chore) {
    lineage_cut *cut = (lineage_cut *)chore;
    vonk_node_cut_lineage(cut->node);
    vonk_node_release(cut->node);
    free(cut);
}

/* Writes the node's files and plans reading them. NULL, with the job's error set, on failure. */
static vonk_input *write_files(vonk_job *job, vonk_node *node, const char *dir) {
    if (!vonk_save_records_for(job, node, dir)) return NULL;
    vonk_error error;
    vonk_input_config config = {dir,
                                VONK_FORMAT_RECORDS,
                                .parallelism = 1,
                                .keeps_parts = true,
                                .schema = node->schema,
                                .settings = job->ctx->graph.settings};
    vonk_input *input = vonk_input_plan(&config, &error);
    if (input) return input;
    vonk_job_fail(job, &error);
    vonk_fs_remove_tree(dir, config.settings);
    return NULL;
}

/* After a failure the node is marked again, for a later action. */
static void checkpoint(vonk_job *job, vonk_node *node) {
    vonk_ctx *ctx = job->ctx;
    lineage_cut *cut = malloc(sizeof *cut);
    char *dir = NULL;
    if (asprintf(&dir, "%s/rdd-%" PRId64, current_dir(ctx), node->id) < 0) dir = NULL;
    if (!cut || !dir) vonk_job_fail(job, &vonk_no_memory);
    vonk_input *input = cut && dir && !job->error.status ? write_files(job, node, dir) : NULL;

    vonk_lock(ctx);
    node->checkpointing = false;
    if (input) {
        node->checkpoint_dir = dir;
        node->checkpoint = input;
        vonk_tell_locked(ctx, &(vonk_event){VONK_EVENT_CHECKPOINTED, .node = node});
        *cut = (lineage_cut){{.run = cut_lineage}, vonk_node_retain(node)};
        vonk_after_readers(ctx, &cut->chore);
    } else {
        vonk_node_mark(node, true);
        free(dir);
        free(cut);
    }
    vonk_unlock(ctx);
}

static int by_id(const void *a, const void *b) {
    int64_t left = (*(vonk_node *const *)a)->id, right = (*(vonk_node *const *)b)->id;
    return (left > right) - (left < right);
}

void vonk_checkpoint_marked(vonk_job *job) {
    vonk_ctx *ctx = job->ctx;
    if (!ctx->graph.marked_nodes || job->first_id < 0) return;
    node_list marked = {0};
    vonk_lock(ctx);
    if (!find_marked(job->node, &marked)) vonk_job_fail(job, &vonk_no_memory);
    for (size_t i = 0; i < marked.len; i++) {
        vonk_node_mark(vonk_node_retain(marked.at[i]), false);
        marked.at[i]->checkpointing = true;
    }
    vonk_unlock(ctx);
    /* Ancestors first, so that each checkpoint is computed from the one before. */
    if (marked.len) qsort((void *)marked.at, marked.len, sizeof *marked.at, by_id);
    for (size_t i = 0; i < marked.len; i++) {
        checkpoint(job, marked.at[i]);
        vonk_node_release(marked.at[i]);
    }
    vonk_vec_free(&marked);
}

void vonk_checkpoints_remove_files(const vonk_ctx *ctx) {
    for (size_t i = 0; i < ctx->checkpoint_dirs.len; i++)
        vonk_fs_remove_tree(ctx->checkpoint_dirs.at[i], ctx->graph.settings);
}

void vonk_checkpoints_destroy(vonk_ctx *ctx) {
    vonk_checkpoints_remove_files(ctx);
    for (size_t i = 0; i < ctx->checkpoint_dirs.len; i++) free(ctx->checkpoint_dirs.at[i]);
    vonk_vec_free(&ctx->checkpoint_dirs);
}
