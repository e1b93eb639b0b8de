#include "recorder/switchboard.h"

#include "filter/pattern.h"
#include "recorder/filter_binding.h"
#include "recorder/shared_memory.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SWITCH_BYTES = (SPUR_CHANNEL_COUNT * SPUR_MAX_EVENT_CLASSES + 8) * sizeof(struct spur_switch),
    FILTER_BYTES = 15 << 20,
    SAMPLE_NAME_COUNT = 8,
};

/* Returns the offset of the copy, or 0 when the directory is full. */
static uint32_t publish(struct spur_switchboard *board, const void *bytes, size_t size)
{
    uint32_t offset = board->used;
    if (spur_round_up(size, 8) > board->size - offset)
        return 0;
    memcpy((char *)board->directory + offset, bytes, size);
    board->used += spur_round_up(size, 8);
    return offset;
}

bool spur_switchboard_open(struct spur_switchboard *board,
                           const struct spur_recording_options *options, struct spur_store *store,
                           struct spur_error *error)
{
    uint64_t limit = spur_shared_memory_limit(),
             size = SWITCH_BYTES + (options->filter ? FILTER_BYTES : 0);
    *board = (struct spur_switchboard){.options = options,
                                       .store = store,
                                       .size = limit < size ? limit : size,
                                       .used = sizeof *board->directory};
    if (board->size < board->used)
        board->size = board->used;
    board->directory =
        spur_shared_memory_create("spur-directory", board->size, false, &board->descriptor, error);
    if (!board->directory)
        return false;
    board->directory->on_full = options->on_full;

    const struct spur_filter *filter = options->filter;
    board->tally.pattern_matched = calloc(options->events.count + 1, sizeof(bool));
    board->tally.operand_found = calloc(filter ? filter->operand_count + 1 : 1, sizeof(bool));
    if (filter)
        board->program_offset = publish(board, filter->program, filter->program->size_bytes);
    return (board->tally.pattern_matched && board->tally.operand_found &&
            (!filter || board->program_offset)) ||
           spur_error_no_memory(error);
}

void spur_switchboard_close(struct spur_switchboard *board)
{
    if (board->directory) {
        munmap(board->directory, board->size);
        close(board->descriptor);
    }
    free(board->switches);
    free(board->tally.pattern_matched);
    free(board->tally.operand_found);
    spur_buffer_release(&board->tally.sample_names);
}

static bool any_matches(const struct spur_patterns *patterns, const char *name, bool *matched)
{
    bool any = false;
    for (size_t i = 0; i < patterns->count; i++) {
        if (!spur_pattern_matches(patterns->items[i], strlen(patterns->items[i]), name,
                                  strlen(name)))
            continue;
        any = true;
        if (matched)
            matched[i] = true;
    }
    return any;
}

static bool is_chosen(struct spur_switchboard *board, const struct spur_registered_type *event)
{
    const struct spur_recording_options *options = board->options;
    struct spur_choice_tally *tally = &board->tally;
    if (tally->offered++ < SAMPLE_NAME_COUNT)
        spur_buffer_format(&tally->sample_names, "%s%s", tally->offered > 1 ? ", " : "",
                           event->name);
    else if (tally->offered == SAMPLE_NAME_COUNT + 1)
        spur_buffer_append_text(&tally->sample_names, " and more");

    if ((options->events.count &&
         !any_matches(&options->events, event->name, tally->pattern_matched)) ||
        any_matches(&options->exclusions, event->name, NULL))
        return false;
    tally->named++;
    if (event->level < options->most_severe_level || event->level > options->least_severe_level)
        return false;
    tally->at_level++;
    return true;
}

/* An event that lacks one of the filter's fields could never pass, so it is simply left off. */
static bool has_all_operands(struct spur_switchboard *board,
                             const struct spur_registered_type *event)
{
    const struct spur_filter *filter = board->options->filter;
    bool has_all = true;
    for (size_t i = 0; filter && i < filter->operand_count; i++) {
        struct spur_filter_hop hops[SPUR_MAX_FILTER_HOPS];
        bool is_found = spur_bind_operand(&filter->operands[i], event, hops) > 0;
        board->tally.operand_found[i] |= is_found;
        has_all &= is_found;
    }
    return has_all;
}

static uint32_t publish_filter(struct spur_switchboard *board,
                               const struct spur_registered_type *event)
{
    const struct spur_filter *filter = board->options->filter;
    const struct spur_bound_filter head = {board->program_offset, filter->operand_count};
    struct spur_buffer bound = {0};
    spur_buffer_append(&bound, &head, sizeof head);
    for (size_t i = 0; i < filter->operand_count; i++) {
        struct spur_filter_hop hops[SPUR_MAX_FILTER_HOPS];
        size_t count = spur_bind_operand(&filter->operands[i], event, hops);
        uint32_t offset = publish(board, hops, count * sizeof *hops);
        bound.failed |= !offset;
        spur_buffer_append(&bound, &offset, sizeof offset);
    }
    uint32_t offset = bound.failed ? 0 : publish(board, bound.bytes, bound.size);
    spur_buffer_release(&bound);
    return offset;
}

static struct spur_switch *switch_at(const struct spur_switchboard *board, uint32_t offset)
{
    return (struct spur_switch *)(void *)((char *)board->directory + offset);
}

static uint32_t turn_on(struct spur_switchboard *board, struct spur_registry *registry,
                        const struct spur_registered_type *event, struct spur_error *error)
{
    bool is_filtered = board->options->filter != NULL;
    const struct spur_switch off = {0, is_filtered ? publish_filter(board, event) : 0};
    uint32_t offset = is_filtered && !off.filter_offset ? 0 : publish(board, &off, sizeof off);
    if (!offset ||
        !SPUR_ARRAY_RESERVE(board->switches, board->switch_capacity, board->switch_count + 1))
        return spur_error_set(error, "there is no room for more events; choose fewer with -e");
    struct spur_declaration declaration;
    if (!spur_registry_record_event(registry, event, &declaration, error) ||
        !spur_store_declare(board->store, &declaration, error))
        return 0;

    board->switches[board->switch_count++] = offset;
    board->tally.on++;
    /* No program has the offset yet; the reply on the socket publishes all of this. */
    atomic_store(&switch_at(board, offset)->word,
                 SPUR_SWITCH_ON | (is_filtered ? SPUR_SWITCH_FILTERED : 0) |
                     (event->flags & SPUR_TRACEPOINT_STATE ? SPUR_SWITCH_STATE : 0) |
                     declaration.id);
    return offset;
}

uint32_t spur_switchboard_add(struct spur_switchboard *board, struct spur_registry *registry,
                              const struct spur_registered_type *event)
{
    if (!is_chosen(board, event) || !has_all_operands(board, event))
        return 0;
    struct spur_error error;
    uint32_t offset = turn_on(board, registry, event, &error);
    if (!offset) {
        spur_error_prefix(&error, "event '%s' is not recorded", event->name);
        spur_registry_refuse(registry, error.message);
    }
    return offset;
}

void spur_switchboard_turn_all_off(struct spur_switchboard *board)
{
    for (size_t i = 0; i < board->switch_count; i++)
        atomic_store(&switch_at(board, board->switches[i])->word, 0);
}
