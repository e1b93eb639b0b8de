/* What each process has mapped, as its events tell. */
#include "export/debug_info.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/map.h"
#include "export/debug_info/binary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum meaning {
    START,
    BIN_INFO,
    BUILD_ID,
    DEBUG_LINK,
    DLOPEN,
    LOAD,
    UNLOAD,
    NO_MEANING
};

const char *const spur_debug_info_patterns[SPUR_DEBUG_INFO_PATTERN_COUNT] = {
    [START] = "lttng_ust_statedump:start",
    [BIN_INFO] = "lttng_ust_statedump:bin_info",
    [BUILD_ID] = "lttng_ust_statedump:build_id",
    [DEBUG_LINK] = "lttng_ust_statedump:debug_link",
    [DLOPEN] = "lttng_ust_dl:dlopen",
    [LOAD] = "lttng_ust_lib:load",
    [UNLOAD] = "lttng_ust_lib:unload",
};

struct type_plan {
    const struct spur_field *ip, *vpid; /* NULL when the type has no place */
    enum meaning meaning;
};

/* A file and the places found in it, shared by all the processes that map it. */
struct module {
    struct spur_binary *binary; /* NULL when the file is not the one that was traced */
    struct spur_map places;     /* by address in the file */
    struct module *next;
};

struct mapping {
    uint64_t base, size;
    bool is_relocated;
    struct spur_binary_identity identity;
    struct module *module; /* NULL until it is needed, and when the identity changes */
    /* By address. As in babeltrace2, an answer stands although a build id comes after it. */
    struct spur_map answers;
};

struct process {
    struct mapping *mappings; /* by base address */
    size_t count, capacity;
    struct process *next;
};

struct spur_debug_info {
    struct spur_debug_info_options options;
    struct spur_arena arena;
    struct type_plan *plans;
    struct spur_map texts, processes_by_key, modules_by_key;
    struct process *processes;
    struct module *modules;
};

static struct type_plan plan_for(const struct spur_event_type *type)
{
    struct type_plan plan = {.meaning = NO_MEANING};
    const struct spur_field *context = spur_event_type_root(type, SPUR_ROOT_COMMON_CONTEXT);
    if (!context || spur_field_find(context, "debug_info"))
        return plan;
    const struct spur_field *ip = spur_field_find(context, "ip");
    const struct spur_field *vpid = spur_field_find(context, "vpid");
    if (!ip || !vpid || spur_field_kind_of(ip) != SPUR_KIND_UNSIGNED ||
        spur_field_kind_of(vpid) != SPUR_KIND_SIGNED || spur_field_bits(vpid) != 32)
        return plan;

    plan = (struct type_plan){ip, vpid, START};
    while (plan.meaning < NO_MEANING &&
           strcmp(spur_debug_info_patterns[plan.meaning], spur_event_type_name(type)) != 0)
        plan.meaning++;
    return plan;
}

bool spur_debug_info_applies(const struct spur_event_type *type)
{
    return plan_for(type).ip != NULL;
}

bool spur_debug_info_take_types(struct spur_debug_info *resolver, const struct spur_reader *reader)
{
    size_t count = spur_reader_type_count(reader);
    free(resolver->plans);
    resolver->plans = calloc(count + 1, sizeof *resolver->plans);
    for (size_t i = 0; resolver->plans && i < count; i++)
        resolver->plans[i] = plan_for(spur_reader_type(reader, i));
    return resolver->plans;
}

struct spur_debug_info *spur_debug_info_create(const struct spur_reader *reader,
                                               const struct spur_debug_info_options *options)
{
    struct spur_debug_info *resolver = calloc(1, sizeof *resolver);
    if (!resolver)
        return NULL;
    resolver->options = *options;
    if (!options->debug_dir)
        resolver->options.debug_dir = "/usr/lib/debug";
    if (spur_debug_info_take_types(resolver, reader))
        return resolver;
    free(resolver);
    return NULL;
}

static void forget_mappings(struct process *process)
{
    while (process->count)
        spur_map_release(&process->mappings[--process->count].answers);
}

void spur_debug_info_destroy(struct spur_debug_info *resolver)
{
    if (!resolver)
        return;
    for (struct process *process = resolver->processes; process; process = process->next) {
        forget_mappings(process);
        free(process->mappings);
    }
    for (struct module *module = resolver->modules; module; module = module->next) {
        spur_binary_close(module->binary);
        spur_map_release(&module->places);
    }
    spur_map_release(&resolver->texts);
    spur_map_release(&resolver->processes_by_key);
    spur_map_release(&resolver->modules_by_key);
    spur_arena_release(&resolver->arena);
    free(resolver->plans);
    free(resolver);
}

static struct process *process_of(struct spur_debug_info *resolver, const struct spur_event *event,
                                  const struct type_plan *plan)
{
    const uint64_t key[] = {(uintptr_t)spur_event_type_trace(spur_event_type_of(event)),
                            spur_event_get(event, plan->vpid).as_unsigned};
    struct process *process = spur_map_get(&resolver->processes_by_key, key, sizeof key);
    if (process)
        return process;
    process = SPUR_ARENA_NEW(&resolver->arena, struct process, 1);
    if (!process || !spur_map_put(&resolver->processes_by_key, key, sizeof key, process))
        return NULL;
    process->next = resolver->processes;
    return resolver->processes = process;
}

/* How many of the mappings begin at or below the address. */
static size_t count_up_to(const struct process *process, uint64_t address)
{
    size_t low = 0, high = process->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (process->mappings[middle].base <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct spur_value payload_value(const struct spur_event *event, const char *name)
{
    return spur_event_get(event, spur_event_type_find(spur_event_type_of(event), name));
}

static uint64_t payload_number(const struct spur_event *event, const char *name)
{
    struct spur_value value = payload_value(event, name);
    return value.field && spur_field_bits(value.field) ? value.as_unsigned : 0;
}

/* One copy of each text, so that equal ones have equal pointers. Releases the buffer. */
static const char *intern(struct spur_debug_info *resolver, struct spur_buffer *text)
{
    spur_buffer_append(text, "", 0);
    const char *kept =
        text->failed ? NULL : spur_map_get(&resolver->texts, text->bytes, text->size);
    if (!kept && !text->failed) {
        kept = spur_arena_copy(&resolver->arena, text->bytes, text->size);
        if (kept && !spur_map_put(&resolver->texts, text->bytes, text->size, kept))
            kept = NULL;
    }
    spur_buffer_release(text);
    return kept;
}

static const char *path_on_this_host(struct spur_debug_info *resolver, struct spur_bytes path)
{
    struct spur_buffer text = {0};
    const char *prefix = resolver->options.target_prefix;
    if (prefix && *prefix) {
        size_t length = strlen(prefix);
        while (length && prefix[length - 1] == '/')
            length--;
        spur_buffer_append(&text, prefix, length);
        if (!path.size || path.data[0] != '/')
            spur_buffer_append_text(&text, "/");
    }
    spur_buffer_append(&text, path.data, path.size);
    return intern(resolver, &text);
}

static bool add_mapping(struct spur_debug_info *resolver, struct process *process, size_t index,
                        const struct spur_event *event, bool is_relocated)
{
    struct spur_value path = payload_value(event, "path");
    struct mapping mapping = {payload_number(event, "baddr"), payload_number(event, "memsz"),
                              is_relocated};
    if (!mapping.size || !path.field)
        return true;
    mapping.identity.path = path_on_this_host(resolver, spur_value_bytes(path));
    if (!mapping.identity.path ||
        !SPUR_ARRAY_RESERVE(process->mappings, process->capacity, process->count + 1))
        return false;
    memmove(&process->mappings[index + 1], &process->mappings[index],
            (process->count++ - index) * sizeof mapping);
    process->mappings[index] = mapping;
    return true;
}

/* LTTng gives a build id as a sequence of bytes in CTF 1.8, and may give a blob in CTF 2. */
static bool set_build_id(struct spur_debug_info *resolver, struct mapping *mapping,
                         struct spur_value id)
{
    enum {
        LONGEST_BUILD_ID = 256
    };
    struct spur_buffer digits = {0};
    struct spur_bytes blob = spur_value_bytes(id);
    for (size_t i = 0; i < blob.size + spur_value_length(id) && i < LONGEST_BUILD_ID; i++)
        spur_buffer_format(
            &digits, "%02x",
            (uint8_t)(blob.size ? (uint64_t)blob.data[i] : spur_value_element(id, i).as_unsigned));
    if (!digits.size && !digits.failed)
        return true;
    mapping->identity.build_id = intern(resolver, &digits);
    mapping->module = NULL;
    return mapping->identity.build_id != NULL;
}

static bool set_debug_link(struct spur_debug_info *resolver, struct mapping *mapping,
                           const struct spur_event *event)
{
    struct spur_buffer text = {0};
    struct spur_bytes name = spur_value_bytes(payload_value(event, "filename"));
    spur_buffer_append(&text, name.data, name.size);
    mapping->identity.link_name = intern(resolver, &text);
    mapping->identity.link_crc = (uint32_t)payload_number(event, "crc");
    mapping->module = NULL;
    return mapping->identity.link_name != NULL;
}

static bool update_mappings(struct spur_debug_info *resolver, struct process *process,
                            const struct spur_event *event, enum meaning meaning)
{
    if (meaning == START) {
        forget_mappings(process);
        return true;
    }
    uint64_t base = payload_number(event, "baddr");
    size_t after = count_up_to(process, base);
    if (!after || process->mappings[after - 1].base != base) {
        if (meaning == BIN_INFO)
            return add_mapping(resolver, process, after, event,
                               payload_number(event, "is_pic") == 1);
        return (meaning != DLOPEN && meaning != LOAD) ||
               add_mapping(resolver, process, after, event, true);
    }
    struct mapping *mapping = &process->mappings[after - 1];
    if (meaning == BUILD_ID)
        return set_build_id(resolver, mapping, payload_value(event, "build_id"));
    if (meaning == DEBUG_LINK)
        return set_debug_link(resolver, mapping, event);
    if (meaning == UNLOAD) {
        spur_map_release(&mapping->answers);
        memmove(mapping, mapping + 1, (process->count-- - after) * sizeof *mapping);
    }
    return true;
}

static struct module *module_of(struct spur_debug_info *resolver, const struct mapping *mapping)
{
    const struct spur_binary_identity *identity = &mapping->identity;
    const uint64_t key[] = {(uintptr_t)identity->path, (uintptr_t)identity->build_id,
                            (uintptr_t)identity->link_name, identity->link_crc,
                            mapping->is_relocated};
    struct module *module = spur_map_get(&resolver->modules_by_key, key, sizeof key);
    if (module)
        return module;
    module = SPUR_ARENA_NEW(&resolver->arena, struct module, 1);
    if (!module || !spur_binary_open(identity, resolver->options.debug_dir, &module->binary))
        return NULL;
    module->next = resolver->modules;
    resolver->modules = module;
    return spur_map_put(&resolver->modules_by_key, key, sizeof key, module) ? module : NULL;
}

static const char *shown_path(const struct spur_debug_info *resolver, const char *path)
{
    const char *slash = strrchr(path, '/');
    return resolver->options.full_path || !slash || !slash[1] ? path : slash + 1;
}

static const struct spur_code_place *describe(struct spur_debug_info *resolver,
                                              const struct mapping *mapping, uint64_t address)
{
    struct spur_arena *arena = &resolver->arena;
    struct spur_code_place *place = SPUR_ARENA_NEW(arena, struct spur_code_place, 1);
    if (!place)
        return NULL;
    struct spur_symbol symbol = spur_binary_look_up(mapping->module->binary, address);
    place->bin =
        spur_arena_format(arena, "%s%c%#" PRIx64, shown_path(resolver, mapping->identity.path),
                          mapping->is_relocated ? '+' : '@', address);
    place->func = symbol.function ? spur_arena_format(arena, "%s+%#" PRIx64, symbol.function,
                                                      address - symbol.function_address)
                                  : "";
    place->src = symbol.file ? spur_arena_format(arena, "%s:%" PRIu64,
                                                 shown_path(resolver, symbol.file), symbol.line)
                             : "";
    bool is_kept = place->bin && place->func && place->src &&
                   spur_map_put(&mapping->module->places, &address, sizeof address, place);
    return is_kept ? place : NULL;
}

/* Leaves `*found` NULL if the file is not the one that was traced. */
static bool look_up(struct spur_debug_info *resolver, struct mapping *mapping, uint64_t address,
                    const struct spur_code_place **found)
{
    if (!mapping->module)
        mapping->module = module_of(resolver, mapping);
    if (!mapping->module)
        return false;
    if (!mapping->module->binary)
        return true;
    *found = spur_map_get(&mapping->module->places, &address, sizeof address);
    if (!*found)
        *found = describe(resolver, mapping, address);
    return *found && spur_map_put(&mapping->answers, &address, sizeof address, *found);
}

static bool find_place(struct spur_debug_info *resolver, struct process *process, uint64_t ip,
                       struct spur_code_place *place)
{
    size_t after = count_up_to(process, ip);
    struct mapping *mapping = after ? &process->mappings[after - 1] : NULL;
    if (!mapping || ip - mapping->base >= mapping->size)
        return true;
    uint64_t address = mapping->is_relocated ? ip - mapping->base : ip;
    const struct spur_code_place *found = spur_map_get(&mapping->answers, &address, sizeof address);
    if (!found && !look_up(resolver, mapping, address, &found))
        return false;
    if (found)
        *place = *found;
    return true;
}

bool spur_debug_info_resolve(struct spur_debug_info *resolver, const struct spur_event *event,
                             struct spur_code_place *place)
{
    *place = (struct spur_code_place){"", "", ""};
    const struct type_plan *plan =
        &resolver->plans[spur_event_type_index(spur_event_type_of(event))];
    if (!plan->ip)
        return true;
    struct process *process = process_of(resolver, event, plan);
    return process &&
           (plan->meaning == NO_MEANING ||
            update_mappings(resolver, process, event, plan->meaning)) &&
           find_place(resolver, process, spur_event_get(event, plan->ip).as_unsigned, place);
}
