/* A thread's local properties, and the job group and tags that are among them. */
#include <stdio.h>

#include "driver/handles.h"

static const char tags_key[] = "spark.job.tags";

vonk_status vonk_set_local_property(vonk_ctx *ctx, const char *key, const char *value) {
    if (!vonk_usable(ctx)) return ctx ? ctx->error.status : VONK_EINVAL;
    if (!key) return VONK_EINVAL;
    vonk_lock(ctx);
    vonk_caller *caller = vonk_this_caller(ctx, true);
    bool stored = caller && vonk_properties_set(&caller->properties, key, value);
    if (caller) vonk_caller_tidy(ctx, caller);
    vonk_unlock(ctx);
    return stored ? VONK_OK : VONK_ENOMEM;
}

const char *vonk_get_local_property(vonk_ctx *ctx, const char *key) {
    if (!vonk_usable(ctx) || !key) return NULL;
    vonk_lock(ctx);
    const vonk_caller *caller = vonk_this_caller(ctx, false);
    const char *value = caller ? vonk_properties_get(&caller->properties, key) : NULL;
    vonk_unlock(ctx);
    return value;
}

vonk_status vonk_set_job_group(vonk_ctx *ctx, const char *group) {
    return vonk_set_local_property(ctx, "spark.jobGroup.id", group);
}

static vonk_status set_tag(vonk_ctx *ctx, const char *tag, bool present) {
    if (!tag || !*tag || strchr(tag, ',')) return VONK_EINVAL;
    const char *old = vonk_get_local_property(ctx, tags_key);
    if (!old) old = "";
    char *tags = malloc(strlen(old) + strlen(tag) + 3), *end = tags;
    if (!tags) return VONK_ENOMEM;
    for (size_t len = 0; *old; old += len + (old[len] == ',')) {
        len = strcspn(old, ",");
        if (len != strlen(tag) || memcmp(old, tag, len) != 0) end += sprintf(end, ",%.*s", (int)len, old);
    }
    if (present) end += sprintf(end, ",%s", tag);
    vonk_status status = vonk_set_local_property(ctx, tags_key, end > tags ? tags + 1 : NULL);
    free(tags);
    return status;
}

vonk_status vonk_add_job_tag(vonk_ctx *ctx, const char *tag) { return set_tag(ctx, tag, true); }
vonk_status vonk_remove_job_tag(vonk_ctx *ctx, const char *tag) { return set_tag(ctx, tag, false); }
