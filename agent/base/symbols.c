#include "base/symbols.h"

#include "base/alloc.h"
#include "base/text.h"

#include <gelf.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TABLE_BYTES ((uint64_t)256 << 20)
#define MAX_NAMES_BYTES ((size_t)256 << 20)
#define MAX_NAME_BYTES ((size_t)1024)
#define MAX_SEGMENTS ((size_t)256)

struct function {
    uint64_t offset;
    uint64_t size;
    char *name;
};

struct elf_symbols {
    struct function *items;
    size_t count;
    size_t names_bytes;
};

struct segments {
    GElf_Phdr *items;
    size_t count;
};

static struct segments code_segments(Elf *elf)
{
    struct segments segments = {0};
    size_t count = 0;
    GElf_Phdr header;
    elf_getphdrnum(elf, &count);
    for (size_t i = 0; i < count && i < MAX_SEGMENTS; i++)
        if (gelf_getphdr(elf, (int)i, &header) && header.p_type == PT_LOAD && header.p_flags & PF_X)
            *LIST_ADD(&segments) = header;
    return segments;
}

static void add_function(struct elf_symbols *symbols, const struct segments *segments,
                         const GElf_Sym *symbol, const char *name)
{
    for (size_t i = 0; i < segments->count; i++) {
        const GElf_Phdr *segment = &segments->items[i];
        uint64_t into = symbol->st_value - segment->p_vaddr;
        if (into < segment->p_filesz) {
            char *copy = xstrndup(name, MAX_NAME_BYTES);
            symbols->names_bytes += strlen(copy);
            *LIST_ADD(symbols) = (struct function){segment->p_offset + into, symbol->st_size, copy};
            return;
        }
    }
}

static void add_table(struct elf_symbols *symbols, const struct segments *segments, Elf *elf,
                      Elf_Scn *section)
{
    GElf_Shdr table;
    GElf_Shdr names;
    if (!gelf_getshdr(section, &table) ||
        (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) ||
        !gelf_getshdr(elf_getscn(elf, table.sh_link), &names) || table.sh_size > MAX_TABLE_BYTES ||
        names.sh_size > MAX_TABLE_BYTES || names.sh_flags & SHF_COMPRESSED)
        return;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; symbols->names_bytes < MAX_NAMES_BYTES && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_size == 0)
            continue;
        const char *name = elf_strptr(elf, table.sh_link, symbol.st_name);
        if (name && *name)
            add_function(symbols, segments, &symbol, name);
    }
}

/* Of several names for one function, the one with the fewest leading underscores sorts last. */
static int compare_functions(const void *left, const void *right)
{
    const struct function *a = left;
    const struct function *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    int underscores = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
    return underscores ? underscores : strcmp(b->name, a->name);
}

struct elf_symbols *elf_symbols_new(int fd)
{
    struct elf_symbols *symbols = xcalloc(1, sizeof *symbols);
    elf_version(EV_CURRENT);
    /* Read, not mapped: the payload could truncate a mapped file and crash us. */
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    if (elf_kind(elf) == ELF_K_ELF) {
        struct segments segments = code_segments(elf);
        for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
            add_table(symbols, &segments, elf, section);
        free(segments.items);
    }
    elf_end(elf);
    if (symbols->count)
        qsort(symbols->items, symbols->count, sizeof *symbols->items, compare_functions);
    return symbols;
}

void elf_symbols_free(struct elf_symbols *symbols)
{
    if (!symbols)
        return;
    for (size_t i = 0; i < symbols->count; i++)
        free(symbols->items[i].name);
    free(symbols->items);
    free(symbols);
}

const char *elf_symbols_find(const struct elf_symbols *symbols, uint64_t offset)
{
    size_t low = 0;
    size_t high = symbols->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols->items[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    const struct function *function = low ? &symbols->items[low - 1] : NULL;
    return function && offset - function->offset < function->size ? function->name : NULL;
}

uint64_t elf_symbols_offset(const struct elf_symbols *symbols, const char *name)
{
    /* Demangling is slow, so only symbols that hold the name's last word are tried. */
    AUTO_FREE char *qualified = xstrndup(name, strcspn(name, "(<"));
    const char *colon = strrchr(qualified, ':');
    for (const struct function *f = symbols->items; f < symbols->items + symbols->count; f++) {
        if (!strstr(f->name, colon ? colon + 1 : qualified))
            continue;
        AUTO_FREE char *plain = elf_demangle(f->name);
        const char *rest = text_after(plain, name);
        /* A piece that the compiler split off, such as "f() [clone .cold]", is not the function. */
        if (text_is(f->name, name) || (rest && (!*rest || *rest == '(') && !strstr(rest, "[clone")))
            return f->offset;
    }
    return 0;
}

/* A short name can expand without bound, so the demangler is left as soon as it has said enough. */
struct demangled {
    char text[MAX_NAME_BYTES];
    size_t length;
    jmp_buf full;
};

static void add_piece(const char *piece, size_t length, void *context)
{
    struct demangled *out = context;
    if (out->length + length >= sizeof out->text)
        longjmp(out->full, 1);
    memcpy(out->text + out->length, piece, length);
    out->length += length;
}

char *elf_demangle(const char *name)
{
    struct demangled out = {.length = 0};
    if (setjmp(out.full) != 0 ||
        !cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI, add_piece, &out))
        return xstrdup(name);
    return xstrndup(out.text, out.length);
}
