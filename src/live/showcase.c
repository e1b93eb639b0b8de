#include "live/showcase.h"

#include "live/protocol.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* is never held over a wait */
static TAILQ_HEAD(, spur_exhibit) exhibits = TAILQ_HEAD_INITIALIZER(exhibits);
static uint64_t ids_made;

static pthread_once_t host_is_named = PTHREAD_ONCE_INIT;
static struct spur_live_old_names own_names;

/* Older viewers have no room for a longer one. */
static void name_host(void)
{
    char whole[HOST_NAME_MAX + 1] = "";
    gethostname(whole, sizeof whole);
    memcpy(own_names.host, whole, sizeof own_names.host - 1);
}

const char *spur_showcase_host(void)
{
    pthread_once(&host_is_named, name_host);
    return own_names.host;
}

void spur_exhibit_drop(struct spur_exhibit *exhibit)
{
    if (--exhibit->references)
        return;
    spur_tree_close(&exhibit->output, false);
    spur_arena_release(&exhibit->arena);
    free(exhibit);
}

static const struct spur_owner *copy_owner(struct spur_arena *arena, const struct spur_owner *owner)
{
    struct spur_owner *copy = spur_arena_copy(arena, owner, sizeof *owner);
    if (!copy || !owner->group_count)
        return copy;
    copy->groups = spur_arena_copy(arena, owner->groups, owner->group_count * sizeof(gid_t));
    return copy->groups ? copy : NULL;
}

bool spur_showcase_add(const void *key, const struct spur_live_offer *offer,
                       struct spur_error *error)
{
    struct spur_exhibit *exhibit = malloc(sizeof *exhibit);
    if (!exhibit)
        return spur_error_no_memory(error);
    *exhibit = (struct spur_exhibit){
        .output = SPUR_NO_TREE, offer->timer_us, offer->ctf_version == 2, 0, key, 1};
    exhibit->name = spur_arena_format(&exhibit->arena, "%s", offer->name);
    const struct spur_access access = {
        offer->owner ? copy_owner(&exhibit->arena, offer->owner) : NULL, true};
    if (!exhibit->name || (offer->owner && !access.owner)
            ? !spur_error_no_memory(error)
            : !spur_tree_open(&exhibit->output, access, offer->output, error)) {
        spur_exhibit_drop(exhibit);
        return false;
    }
    pthread_mutex_lock(&lock);
    exhibit->id = ++ids_made;
    TAILQ_INSERT_TAIL(&exhibits, exhibit, link);
    pthread_mutex_unlock(&lock);
    return true;
}

bool spur_showcase_remove(const void *key)
{
    pthread_mutex_lock(&lock);
    struct spur_exhibit *exhibit = TAILQ_FIRST(&exhibits);
    while (exhibit && exhibit->key != key)
        exhibit = TAILQ_NEXT(exhibit, link);
    if (exhibit)
        TAILQ_REMOVE(&exhibits, exhibit, link);
    bool has_more = !TAILQ_EMPTY(&exhibits);
    pthread_mutex_unlock(&lock);
    if (exhibit)
        spur_exhibit_drop(exhibit);
    return has_more;
}

static bool is_for(const struct spur_exhibit *exhibit, struct spur_audience audience)
{
    const struct spur_owner *owner = exhibit->output.access.owner;
    return spur_peer_sees(audience.peer, owner ? owner->uid : geteuid()) &&
           (!exhibit->is_ctf2 || audience.minor >= SPUR_LIVE_MINOR);
}

/* Streams are made for each viewer, so the session itself has none to count. */
static void append_record(const struct spur_exhibit *exhibit, const char *host, uint32_t minor,
                          struct spur_buffer *records)
{
    const struct spur_live_session head = {htobe64(exhibit->id),
                                           htobe32(MIN(exhibit->timer_us, UINT32_MAX)),
                                           htobe32(exhibit->viewer_count)};
    spur_buffer_append(records, &head, sizeof head);
    if (minor < SPUR_LIVE_MINOR) {
        struct spur_live_old_names names = {0};
        memcpy(names.host, host, strnlen(host, sizeof names.host - 1));
        memcpy(names.name, exhibit->name, strnlen(exhibit->name, sizeof names.name - 1));
        spur_buffer_append(records, &names, sizeof names);
        return;
    }
    const struct spur_live_names names = {htobe32(strlen(host)), htobe32(strlen(exhibit->name)),
                                          htobe32(exhibit->is_ctf2)};
    spur_buffer_append(records, &names, sizeof names);
    spur_buffer_format(records, "%s%s", host, exhibit->name);
}

uint32_t spur_showcase_list(struct spur_audience audience, struct spur_buffer *records)
{
    uint32_t count = 0;
    pthread_mutex_lock(&lock);
    for (const struct spur_exhibit *exhibit = TAILQ_FIRST(&exhibits); exhibit;
         exhibit = TAILQ_NEXT(exhibit, link)) {
        if (!is_for(exhibit, audience))
            continue;
        append_record(exhibit, spur_showcase_host(), audience.minor, records);
        count++;
    }
    pthread_mutex_unlock(&lock);
    return count;
}

struct spur_exhibit *spur_showcase_take(struct spur_audience audience, uint64_t id)
{
    pthread_mutex_lock(&lock);
    struct spur_exhibit *exhibit = TAILQ_FIRST(&exhibits);
    while (exhibit && (exhibit->id != id || !is_for(exhibit, audience)))
        exhibit = TAILQ_NEXT(exhibit, link);
    if (exhibit)
        exhibit->references++;
    pthread_mutex_unlock(&lock);
    return exhibit;
}
