#include "io/encoding.h"

#include "base/util.h"
#include "io/record_file.h"

#define BYTES(literal) \
    { literal, sizeof(literal) - 1 }
#define WIDE(name) name " text: convert it to UTF-8, as with iconv -f " name " -t UTF-8"
#define PACKED(extension) "compressed, but its name does not end in " extension " or it was compressed twice"

static const struct {
    vonk_str start;
    const char *what;
    size_t unit_bytes, low_byte; /* of a wide encoding */
} signatures[] = {
    {BYTES("\xFF\xFE\0\0"), WIDE("UTF-32LE"), 4, 0},
    {BYTES("\0\0\xFE\xFF"), WIDE("UTF-32BE"), 4, 3},
    {BYTES("\xFF\xFE"), WIDE("UTF-16LE"), 2, 0},
    {BYTES("\xFE\xFF"), WIDE("UTF-16BE"), 2, 1},
    {BYTES("\x1F\x8B\x08"), PACKED(".gz"), 0, 0},
    {BYTES("BZh91AY&SY"), PACKED(".bz2"), 0, 0},
    {BYTES("\3757zXZ\0"), PACKED(".xz"), 0, 0},
    {BYTES("\x28\xB5\x2F\xFD"), PACKED(".zst"), 0, 0},
    {BYTES(VONK_RECORD_FILE_MAGIC), "a file of typed records, not text", 0, 0},
};

static bool starts_with(vonk_str text, vonk_str start) {
    return text.len >= start.len && !memcmp(text.at, start.at, start.len);
}

/* Nearly every unit is one byte among zeros, and there is a whole line or a full head of them. Text that merely holds
 * NUL bytes does not look like that. */
static bool looks_wide(vonk_str head, size_t unit_bytes, size_t low_byte) {
    size_t units = head.len / unit_bytes, narrow = 0;
    bool has_line = head.len == VONK_SNIFF_BYTES;
    for (const char *unit = head.at; unit < head.at + units * unit_bytes; unit += unit_bytes) {
        size_t zeros = 0;
        for (size_t i = 0; i < unit_bytes; i++) zeros += !unit[i];
        if (!unit[low_byte] || zeros != unit_bytes - 1) continue;
        narrow++;
        has_line |= unit[low_byte] == '\n';
    }
    return has_line && units >= 4 && head.len % unit_bytes == 0 && narrow * 10 >= units * 9;
}

const char *vonk_foreign_encoding(vonk_str head, bool guess) {
    guess = guess && memchr(head.at, 0, head.len);
    for (size_t i = 0; i < VONK_LENGTH(signatures); i++)
        if (starts_with(head, signatures[i].start) ||
            (guess && signatures[i].unit_bytes && looks_wide(head, signatures[i].unit_bytes, signatures[i].low_byte)))
            return signatures[i].what;
    return NULL;
}

size_t vonk_utf8_mark_bytes(vonk_str head) { return starts_with(head, (vonk_str)BYTES("\xEF\xBB\xBF")) ? 3 : 0; }
