/* The names of functions, for traces that have what `spur print --debug-info` needs. */
#include "timeline/timeline.h"

#include "export/debug_info.h"

static bool begins_call(const struct spur_meaning *meaning)
{
    return meaning->begins.nesting == SPUR_NESTING_STRICT && !meaning->origin;
}

bool spur_timeline_init_symbols(struct spur_timeline *timeline)
{
    const struct spur_reader *reader = timeline->tracker.reader;
    for (size_t i = 0; i < reader->type_count; i++)
        if (begins_call(&timeline->tracker.meanings[i]) &&
            spur_debug_info_applies(reader->types[i]))
            return (timeline->symbols = spur_debug_info_create(
                        reader, &(struct spur_debug_info_options){0})) != NULL;
    return true;
}

/* LTTng gives an entry the function's address as its `ip`. */
struct spur_bytes spur_timeline_look_up_symbol(struct spur_timeline *timeline)
{
    const struct spur_tracker_step *step = &timeline->tracker.step;
    struct spur_code_place place = {"", "", ""};
    if (timeline->symbols && (step->meaning->is_state || begins_call(step->meaning)) &&
        !spur_debug_info_resolve(timeline->symbols, step->event, &place))
        spur_timeline_run_out_of_memory(timeline);
    const char *offset = begins_call(step->meaning) ? strrchr(place.func, '+') : NULL;
    return (struct spur_bytes){place.func,
                               offset && strcmp(offset, "+0") == 0 ? offset - place.func : 0};
}
