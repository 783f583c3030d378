/* The syntax of settings' values, which is Spark's. */
#ifndef VONK_BASE_SETTINGS_VALUES_H
#define VONK_BASE_SETTINGS_VALUES_H

#include "base/settings.h"

/* Writes the field that `entry` describes. `text` may be NULL. */
vonk_status vonk_setting_parse(const vonk_setting_entry *entry, const char *text, void *field, vonk_error *err);
vonk_status vonk_master_parse(const char *text, vonk_master *master, vonk_error *err);

#endif
