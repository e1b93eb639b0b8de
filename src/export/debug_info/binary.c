#include "export/debug_info/binary.h"

#include "base/buffer.h"
#include "export/debug_info/dwarf.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

struct function {
    uint64_t address;
    size_t order; /* in the symbol table: the first of several names for an address is shown */
    const char *name;
};

struct spur_binary {
    Elf *elf;
    Dwarf *dwarf;
    struct function *functions; /* by address; only without DWARF */
    size_t function_count;
};

/* The path comes from a trace, and merely opening a device or a FIFO can have effects. */
static int open_regular_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static Elf *open_elf(const char *path)
{
    int descriptor = open_regular_file(path);
    if (descriptor < 0)
        return NULL;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0) {
        elf_end(elf);
        elf = NULL;
    }
    close(descriptor);
    return elf;
}

/* NULL unless the file has at least one unit. */
static Dwarf *open_dwarf(const char *path)
{
    int descriptor = open_regular_file(path);
    if (descriptor < 0)
        return NULL;
    Dwarf *dwarf = dwarf_begin(descriptor, DWARF_C_READ);
    Dwarf_CU *unit;
    if (dwarf && (dwarf_get_units(dwarf, NULL, &unit, NULL, NULL, NULL, NULL) != 0 ||
                  elf_cntl(dwarf_getelf(dwarf), ELF_C_FDREAD) != 0)) {
        dwarf_end(dwarf);
        dwarf = NULL;
    }
    close(descriptor);
    return dwarf;
}

static bool has_build_id(Elf *elf, const char *digits)
{
    const void *id = NULL;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0;
    if (size <= 0 || strlen(digits) != 2 * (size_t)size)
        return false;
    for (ssize_t i = 0; i < size; i++) {
        char pair[3];
        snprintf(pair, sizeof pair, "%02x", ((const uint8_t *)id)[i]);
        if (memcmp(pair, digits + 2 * i, 2) != 0)
            return false;
    }
    return true;
}

static bool has_crc(const char *path, uint32_t wanted)
{
    int descriptor = open_regular_file(path);
    if (descriptor < 0)
        return false;
    unsigned char block[16384];
    uLong crc = 0;
    ssize_t count;
    while ((count = read(descriptor, block, sizeof block)) > 0)
        crc = crc32(crc, block, count);
    close(descriptor);
    return count == 0 && crc == wanted;
}

static Dwarf *open_by_build_id(const char *id, const char *debug_dir)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/.build-id/%.2s/%s.debug", debug_dir, id, id + 2);
    return length < (int)sizeof path ? open_dwarf(path) : NULL;
}

/* Beside the binary, in .debug there, or at the same place below the debug directory. */
static Dwarf *open_by_link(const struct spur_binary_identity *identity, const char *debug_dir)
{
    const char *slash = strrchr(identity->path, '/');
    int folder_length = slash ? (int)(slash + 1 - identity->path) : 0;
    for (int place = 0; place < 3; place++) {
        char path[PATH_MAX];
        int length = snprintf(path, sizeof path, "%s%s%.*s%s%s", place == 2 ? debug_dir : "",
                              place == 2 ? "/" : "", folder_length, identity->path,
                              place == 1 ? ".debug/" : "", identity->link_name);
        if (length < (int)sizeof path && has_crc(path, identity->link_crc))
            return open_dwarf(path);
    }
    return NULL;
}

static int compare_functions(const void *left, const void *right)
{
    const struct function *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->order < b->order) - (a->order > b->order);
}

static bool load_functions(struct spur_binary *binary)
{
    size_t capacity = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
                continue;
            if (!SPUR_ARRAY_RESERVE(binary->functions, capacity, binary->function_count + 1))
                return false;
            binary->functions[binary->function_count++] = (struct function){
                symbol.st_value, i, elf_strptr(binary->elf, header.sh_link, symbol.st_name)};
        }
    }
    if (binary->function_count)
        qsort(binary->functions, binary->function_count, sizeof *binary->functions,
              compare_functions);
    return true;
}

bool spur_binary_open(const struct spur_binary_identity *identity, const char *debug_dir,
                      struct spur_binary **result)
{
    *result = NULL;
    struct spur_binary *binary = calloc(1, sizeof *binary);
    if (!binary)
        return false;
    elf_version(EV_CURRENT);
    binary->elf = open_elf(identity->path);
    if (identity->build_id && !has_build_id(binary->elf, identity->build_id)) {
        spur_binary_close(binary);
        return true;
    }

    binary->dwarf = open_dwarf(identity->path);
    if (!binary->dwarf && identity->build_id)
        binary->dwarf = open_by_build_id(identity->build_id, debug_dir);
    if (!binary->dwarf && identity->link_name)
        binary->dwarf = open_by_link(identity, debug_dir);
    if (!binary->dwarf && !load_functions(binary)) {
        spur_binary_close(binary);
        return false;
    }
    *result = binary;
    return true;
}

void spur_binary_close(struct spur_binary *binary)
{
    if (!binary)
        return;
    dwarf_end(binary->dwarf);
    elf_end(binary->elf);
    free(binary->functions);
    free(binary);
}

struct spur_symbol spur_binary_look_up(const struct spur_binary *binary, uint64_t address)
{
    if (binary->dwarf)
        return spur_dwarf_look_up(binary->dwarf, address);
    size_t low = 0, high = binary->function_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (binary->functions[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return (struct spur_symbol){0};
    const struct function *nearest = &binary->functions[low - 1];
    return (struct spur_symbol){.function = nearest->name, .function_address = nearest->address};
}
