/* Reads docs/settings.md, and prints it again with its tables made from src/base/settings_table.c. */
#include <stdio.h>
#include <string.h>

#include "base/settings.h"

static const char mark[] = "<!-- `make docs` writes the rest from src/base/settings_table.c. -->\n";

int main(void) {
    for (char line[1024]; fgets(line, sizeof line, stdin) && strcmp(line, mark) != 0;) (void)fputs(line, stdout);
    (void)fputs(mark, stdout);
    for (const vonk_setting_entry *entry = vonk_setting_table; entry->key; entry++) {
        if (entry->opens_topic)
            printf("\n## %s\n\n| Setting | Default | Meaning |\n|---|---|---|\n", entry->opens_topic);
        if (entry->fallback)
            printf("| `%s` | `%s` | %s |\n", entry->key, entry->fallback, entry->meaning);
        else
            printf("| `%s` | %s | %s |\n", entry->key, entry->otherwise ? entry->otherwise : "unset", entry->meaning);
    }
    return fflush(stdout) != 0;
}
