/* Addresses of code and static data, which differ between processes. */
#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/util.h"
#include "graph/wire_parts.h"

/* The program, or a shared object. */
typedef struct {
    uintptr_t base;
    const char *path; /* empty for the program */
    const ElfW(Phdr) * segments;
    size_t count;
} object;

typedef struct {
    uintptr_t address; /* what the object holds, or else */
    const char *id;
    object found;
} search;

static bool holds(const object *in, uintptr_t address, size_t bytes) {
    for (const ElfW(Phdr) *segment = in->segments; segment < in->segments + in->count; segment++) {
        uintptr_t offset = address - in->base - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz && bytes <= segment->p_memsz - offset) return true;
    }
    return false;
}

static bool read_note(const object *in, const ElfW(Phdr) * segment, vonk_build_id *id) {
    const unsigned char *start = (const unsigned char *)(in->base + segment->p_vaddr);
    size_t align = vonk_max(segment->p_align, 4);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(start + at);
        size_t value = vonk_round_up(at + sizeof *note + note->n_namesz, align);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && !memcmp(note + 1, "GNU", 4)) {
            for (size_t i = 0; i < note->n_descsz && 2 * i + 2 < sizeof id->text; i++) {
                id->text[2 * i] = "0123456789abcdef"[start[value + i] >> 4];
                id->text[2 * i + 1] = "0123456789abcdef"[start[value + i] & 15];
            }
            return true;
        }
        at = vonk_round_up(value + note->n_descsz, align);
    }
    return false;
}

/* Not every linker writes a build-id. Without one it is a hash of the code. */
static vonk_build_id identify(const object *in) {
    vonk_build_id id = {""};
    for (size_t i = 0; i < in->count; i++)
        if (in->segments[i].p_type == PT_NOTE && read_note(in, &in->segments[i], &id)) return id;
    uint64_t hash = 0;
    for (const ElfW(Phdr) *segment = in->segments; segment < in->segments + in->count; segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_X | PF_R)) == (PF_X | PF_R))
            hash = XXH3_64bits_withSeed((const void *)(in->base + segment->p_vaddr), segment->p_filesz, hash);
    (void)snprintf(id.text, sizeof id.text, "code-%016" PRIx64, hash);
    return id;
}

static int consider(struct dl_phdr_info *info, size_t size, void *argument) {
    (void)size;
    search *wanted = argument;
    object candidate = {info->dlpi_addr, info->dlpi_name, info->dlpi_phdr, info->dlpi_phnum};
    bool matches = wanted->id ? !strcmp(identify(&candidate).text, wanted->id) : holds(&candidate, wanted->address, 1);
    if (matches) wanted->found = candidate;
    return matches;
}

static object find(search wanted) {
    dl_iterate_phdr(consider, &wanted);
    return wanted.found;
}

vonk_build_id vonk_engine_build_id(void) {
    object engine = find((search){.address = (uintptr_t)consider});
    return identify(&engine);
}

static void write_address(vonk_parcel *parcel, uintptr_t address, const char *what) {
    object in = address ? find((search){.address = address}) : (object){0};
    if (address && !in.segments) {
        vonk_error cause;
        vonk_error_set(&cause, VONK_EINVAL, "%s lies in no program or shared object, so executors cannot find it",
                       what);
        vonk_parcel_fail(parcel, &cause);
    }
    const void *key = in.segments;
    size_t place = 0;
    if (vonk_pass_mention(parcel, VONK_PART_OBJECT, &key, &place) && in.path) {
        vonk_build_id id = identify(&in);
        char absolute[PATH_MAX];
        const char *text = id.text,
                   *path = *in.path && *in.path != '/' && realpath(in.path, absolute) ? absolute : in.path;
        vonk_pass_text(&parcel->wire, &text);
        vonk_pass_text(&parcel->wire, &path);
    }
    if (key) vonk_wire_put_u64(parcel->wire.out, address - in.base);
}

static object *read_object(vonk_parcel *parcel, const char *what) {
    const char *id = NULL, *path = NULL;
    vonk_pass_text(&parcel->wire, &id);
    vonk_pass_text(&parcel->wire, &path);
    if (!vonk_parcel_check(parcel, id && path) || !path) return NULL;
    object in = find((search){.id = id});
    /* The driver may have opened it after vonk_start. */
    if (!in.segments && *path && dlopen(path, RTLD_NOW)) in = find((search){.id = id});
    if (!in.segments) {
        vonk_error cause;
        vonk_error_set(&cause, VONK_EINVAL, "%s is in build %s of %s, which this executor does not have", what, id,
                       *path ? path : "the program");
        vonk_parcel_fail(parcel, &cause);
    }
    object *kept = vonk_parcel_room(parcel, NULL, 1, sizeof *kept);
    if (kept) *kept = in;
    return kept;
}

static uintptr_t read_address(vonk_parcel *parcel, size_t bytes, const char *what) {
    const void *known = NULL;
    size_t place = 0;
    if (vonk_pass_mention(parcel, VONK_PART_OBJECT, &known, &place))
        known = parcel->parts[VONK_PART_OBJECT].at[place] = read_object(parcel, what);
    const object *in = known;
    uintptr_t address = in ? in->base + vonk_wire_get_u64(parcel->wire.in) : 0;
    return in && vonk_parcel_check(parcel, holds(in, address, bytes)) ? address : 0;
}

void vonk_pass_address(vonk_parcel *parcel, uintptr_t *address, size_t bytes, const char *what) {
    if (vonk_parcel_reads(parcel))
        *address = read_address(parcel, bytes, what);
    else
        write_address(parcel, *address, what);
}
