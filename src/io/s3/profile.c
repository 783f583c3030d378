#include "io/s3/profile.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { MOST_LINE_BYTES = 1 << 16, MOST_KEYS = 1000 };

const char *vonk_aws_variable(const char *name) {
    const char *value = getenv(name); /* NOLINT(concurrency-mt-unsafe): we never change it */
    return value && *value ? value : NULL;
}

static char *trim(char *text) {
    for (size_t len = strlen(text); len && isspace((unsigned char)text[len - 1]);) text[--len] = '\0';
    return text + strspn(text, " \t");
}

typedef struct {
    const char *name;
    vonk_properties *keys;
    bool inside, found;
} search;

/* False when out of memory. */
static bool take_line(search *profile, char *line) {
    line = trim(line);
    char *end = strchr(line, *line == '[' ? ']' : '=');
    if (!end || *line == '#' || *line == ';') return true;
    *end = '\0';
    if (*line != '[')
        return !profile->inside || profile->keys->len >= MOST_KEYS ||
               vonk_properties_set(profile->keys, trim(line), trim(end + 1));
    char *section = trim(line + 1);
    if (!strncmp(section, "profile ", strlen("profile "))) section = trim(section + strlen("profile "));
    profile->inside = !strcmp(section, profile->name);
    profile->found |= profile->inside;
    return true;
}

static vonk_status read_file(search *profile, const char *variable, const char *name, vonk_error *err) {
    const char *path = vonk_aws_variable(variable), *home = vonk_aws_variable("HOME");
    char usual[PATH_MAX];
    if (!path && !home) return VONK_OK;
    if (!path) (void)snprintf(usual, sizeof usual, "%s/.aws/%s", home, name);
    if (!path) path = usual;
    FILE *file = fopen(path, "re");
    if (!file) return errno == ENOENT || errno == ENOTDIR ? VONK_OK : vonk_error_errno(err, "cannot read %s", path);

    char line[MOST_LINE_BYTES];
    vonk_status status = VONK_OK;
    for (profile->inside = false; !status && fgets(line, sizeof line, file);) {
        if (!strchr(line, '\n') && !feof(file))
            status = vonk_error_set(err, VONK_ELIMIT, "cannot read %s: a line is over 64 KiB, or not text", path);
        else if (!take_line(profile, line))
            status = vonk_error_nomem(err);
    }
    if (!status && ferror(file)) status = vonk_error_errno(err, "cannot read %s", path);
    (void)fclose(file);
    return status;
}

vonk_status vonk_aws_read_profile(vonk_properties *profile, vonk_error *err) {
    const char *named = vonk_aws_variable("AWS_PROFILE");
    search wanted = {.name = named ? named : "default", .keys = profile};
    if (read_file(&wanted, "AWS_CONFIG_FILE", "config", err) ||
        read_file(&wanted, "AWS_SHARED_CREDENTIALS_FILE", "credentials", err))
        return err->status;
    if (wanted.found || !strcmp(wanted.name, "default")) return VONK_OK;
    return vonk_error_set(err, VONK_EINVAL,
                          "AWS_PROFILE is %s, which is in neither ~/.aws/credentials nor ~/.aws/config", named);
}
