/* liblttng-ust-tracepoint: joins call sites and probes by name, whichever are loaded first. */
#include "lttng/rcu.h"
#include "lttng/refusal.h"
#include "lttng/unlisted.h"
#include "objects/objects.h"
#include "tracer/private.h"
#include "wire/card.h"

#include <lttng/tracepoint-types.h>
#include <lttng/ust-events.h>
#include <threads.h>

/* <lttng/tracepoint.h> declares these, but would also make this library load itself. */
int lttng_ust_tracepoint_provider_register(const char *provider, const char *event,
                                           void (*function)(void), void *data,
                                           const char *signature);
int lttng_ust_tracepoint_provider_unregister(const char *provider, const char *event,
                                             void (*function)(void), void *data);
int lttng_ust_tracepoint_module_register(struct lttng_ust_tracepoint *const *sites, int count);
int lttng_ust_tracepoint_module_unregister(struct lttng_ust_tracepoint *const *sites);
void lttng_ust_tp_rcu_read_lock(void);
void lttng_ust_tp_rcu_read_unlock(void);
void *lttng_ust_tp_rcu_dereference_sym(void *pointer);

/* glibc's, for C++'s thread_local. NOLINTNEXTLINE */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *address_in_library);

enum {
    BUCKET_COUNT = 4096
};

/* Call sites run through it with no lock, so it is replaced as a whole. */
struct probe_list {
    struct probe_list *next_retired;
    uint64_t signature; /* of the probes, hashed */
    size_t count;
    struct lttng_ust_tracepoint_probe probes[]; /* and then a null one */
};

struct site {
    struct lttng_ust_tracepoint *tracepoint;
    struct name *name; /* NULL for one that is left alone */
    struct site *next; /* of that name */
};

/* Never freed: a name that is loaded again finds its entry. */
struct name {
    struct name *next_in_bucket;
    struct site *sites;
    struct probe_list *list; /* NULL with no probe */
    /* Than liblttng-ust's, whose data is an event. The lock on `list` orders it. */
    _Atomic bool has_had_other_probes;
    const char *event;
    char provider[];
};

struct module {
    struct lttng_ust_tracepoint *const *tracepoints;
    int count;
    struct module *next;
    struct site sites[];
};

/*
 * Not a pthread_mutex_t, whose functions LTTng's wrapper traces. Its holder never allocates or
 * frees: fork() may wait for it with the locks of the program's own allocator held.
 */
static mtx_t table_lock;
static struct module *modules;
static struct probe_list *retired;

static void lock(void)
{
    mtx_lock(&table_lock);
}

static void unlock(void)
{
    mtx_unlock(&table_lock);
}

static void *allocate(size_t size)
{
    spur_private_mute(1);
    void *memory = calloc(1, size);
    if (!memory)
        spur_private_lack_memory();
    spur_private_mute(-1);
    return memory;
}

static void release(void *memory)
{
    spur_private_mute(1);
    free(memory);
    spur_private_mute(-1);
}

static uint64_t hash_of(const char *text)
{
    return spur_hash_bytes(text, strlen(text));
}

/* It takes no lock. NULL when out of memory. */
static struct name *name_of(const char *provider, const char *event)
{
    /* The exchange that adds a name pairs with the loads of its bucket, and publishes it. */
    static struct name *_Atomic buckets[BUCKET_COUNT];
    struct name *_Atomic *bucket = &buckets[(hash_of(provider) + hash_of(event)) % BUCKET_COUNT];
    for (struct name *first = atomic_load(bucket);;) {
        for (struct name *name = first; name; name = name->next_in_bucket)
            if (strcmp(name->event, event) == 0 && strcmp(name->provider, provider) == 0)
                return name;
        struct name *name = allocate(sizeof *name + strlen(provider) + strlen(event) + 2);
        if (!name)
            return NULL;
        char *event_copy = stpcpy(name->provider, provider) + 1;
        stpcpy(event_copy, event);
        name->event = event_copy;
        name->next_in_bucket = first;
        if (atomic_compare_exchange_strong(bucket, &first, name))
            return name;
        release(name);
    }
}

static void point(struct lttng_ust_tracepoint *tracepoint, struct probe_list *list)
{
    /* Release: pairs with the call site's dereference, and publishes the probes' data. */
    __atomic_store_n(&tracepoint->probes, list ? list->probes : NULL, __ATOMIC_RELEASE);
    __atomic_store_n(&tracepoint->state, list != NULL, __ATOMIC_RELEASE);
}

/* A probe would misread the arguments of a call site with another signature. */
static void connect_site(const struct site *site)
{
    struct probe_list *list = site->name->list;
    point(site->tracepoint,
          list && list->signature == hash_of(site->tracepoint->signature) ? list : NULL);
}

/* Takes the lock, and returns an empty list with room for one more probe than the name has. */
static struct probe_list *lock_with_new_list(const struct name *name)
{
    for (size_t room = 2;; room *= 2) {
        struct probe_list *list = allocate(sizeof *list + (room + 1) * sizeof *list->probes);
        lock();
        if (!list || !name->list || name->list->count < room)
            return list;
        unlock();
        release(list);
    }
}

/* Copies the old list with the probe, or without it if there is no signature. */
static int fill_list(struct probe_list *list, const struct probe_list *old,
                     struct lttng_ust_tracepoint_probe probe, const char *signature)
{
    for (size_t i = 0; old && i < old->count; i++)
        if (old->probes[i].func != probe.func || old->probes[i].data != probe.data)
            list->probes[list->count++] = old->probes[i];
    const bool was_there = old && list->count < old->count;
    if (!signature) {
        list->signature = was_there ? old->signature : 0;
        return was_there ? 0 : -ENOENT;
    }
    list->probes[list->count++] = probe;
    list->signature = hash_of(signature);
    return was_there ? -EEXIST : old && old->signature != list->signature ? -EINVAL : 0;
}

static int change_list(struct name *name, struct lttng_ust_tracepoint_probe probe,
                       const char *signature)
{
    if (!name)
        return -ENOMEM;
    struct probe_list *list = lock_with_new_list(name);
    const int result = list ? fill_list(list, name->list, probe, signature) : -ENOMEM;
    const bool is_used = result == 0 && list->count;
    if (result == 0) {
        if (name->list) {
            name->list->next_retired = retired;
            retired = name->list;
        }
        name->list = is_used ? list : NULL;
        for (const struct site *site = name->sites; site; site = site->next)
            connect_site(site);
    }
    unlock();
    if (!is_used)
        release(list);
    return result;
}

int lttng_ust_tp_probe_register_queue_release(const char *provider, const char *event,
                                              void (*function)(void), void *data,
                                              const char *signature)
{
    return change_list(name_of(provider, event),
                       (struct lttng_ust_tracepoint_probe){function, data}, signature);
}

int lttng_ust_tp_probe_unregister_queue_release(const char *provider, const char *event,
                                                void (*function)(void), void *data)
{
    return change_list(name_of(provider, event),
                       (struct lttng_ust_tracepoint_probe){function, data}, NULL);
}

/* It always waits, because another thread may have taken the caller's lists off the queue. */
void lttng_ust_tp_probe_prune_release_queue(void)
{
    lock();
    struct probe_list *list = retired;
    retired = NULL;
    unlock();
    spur_private_mute(1);
    lttng_ust_urcu_synchronize_rcu();
    for (struct probe_list *next; list; list = next) {
        static struct probe_list *_Atomic kept; /* for a leak checker; it orders nothing */
        next = list->next_retired;
        if (spur_rcu_may_free())
            free(list);
        else
            list->next_retired = atomic_exchange(&kept, list);
    }
    spur_private_mute(-1);
}

int lttng_ust_tracepoint_provider_register(const char *provider, const char *event,
                                           void (*function)(void), void *data,
                                           const char *signature)
{
    struct name *name = name_of(provider, event);
    if (name)
        name->has_had_other_probes = true;
    return change_list(name, (struct lttng_ust_tracepoint_probe){function, data}, signature);
}

int lttng_ust_tracepoint_provider_unregister(const char *provider, const char *event,
                                             void (*function)(void), void *data)
{
    int result = lttng_ust_tp_probe_unregister_queue_release(provider, event, function, data);
    lttng_ust_tp_probe_prune_release_queue();
    return result;
}

static struct name *name_of_site(const struct lttng_ust_tracepoint *tracepoint)
{
    if (tracepoint && tracepoint->struct_size < sizeof *tracepoint)
        spur_refuse_abi("one of its modules", "their layout is unknown");
    else if (tracepoint)
        return name_of(tracepoint->provider_name, tracepoint->event_name);
    return NULL;
}

static void add_site(struct site *site)
{
    if (!site->name)
        return;
    site->next = site->name->sites;
    site->name->sites = site;
    connect_site(site);
}

/* When two modules define a tracepoint, both may list the same copy. It stays on for the other. */
static void remove_site(const struct site *site)
{
    if (!site->name)
        return;
    bool is_shared = false;
    for (struct site **link = &site->name->sites; *link;) {
        if (*link == site) {
            *link = site->next;
        } else {
            is_shared |= (*link)->tracepoint == site->tracepoint;
            link = &(*link)->next;
        }
    }
    if (!is_shared)
        point(site->tracepoint, NULL);
}

int lttng_ust_tracepoint_module_register(struct lttng_ust_tracepoint *const *sites, int count)
{
    /* Readers must know the library before its first event, also if its provider is elsewhere. */
    spur_private_mute(1);
    spur_objects_keep_up();
    spur_private_mute(-1);

    struct module *module = allocate(sizeof *module + count * sizeof *module->sites);
    if (!module)
        return -ENOMEM;
    *module = (struct module){sites, count};
    for (int i = 0; i < count; i++)
        module->sites[i] = (struct site){sites[i], name_of_site(sites[i])};
    lock();
    module->next = modules;
    modules = module;
    for (int i = 0; i < count; i++)
        add_site(&module->sites[i]);
    unlock();
    return 0;
}

int lttng_ust_tracepoint_module_unregister(struct lttng_ust_tracepoint *const *sites)
{
    lock();
    struct module **link = &modules;
    while (*link && (*link)->tracepoints != sites)
        link = &(*link)->next;
    struct module *module = *link;
    if (module) {
        *link = module->next;
        for (int i = 0; i < module->count; i++)
            remove_site(&module->sites[i]);
    }
    unlock();
    release(module);
    return 0;
}

static bool is_idle(const struct name *name)
{
    if (!name || !name->list || name->has_had_other_probes)
        return false;
    for (size_t i = 0; i < name->list->count; i++) {
        const struct lttng_ust_event_common *event = name->list->probes[i].data;
        const struct lttng_ust_event_recorder *recorder = event->child;
        if (__atomic_load_n(&event->type, __ATOMIC_RELAXED) != LTTNG_UST_EVENT_TYPE_RECORDER ||
            __atomic_load_n(&recorder->chan->parent->session->active, __ATOMIC_RELAXED))
            return false;
    }
    return true;
}

/*
 * A module that only uses tracepoints clears its pointers to the read lock in its destructor,
 * whatever we say. Under LTTng no thread would be in an event that is off, so none may be here.
 */
static void switch_idle_sites_off(void)
{
    bool has_switched = false;
    lock();
    for (const struct module *module = modules; module; module = module->next) {
        for (int i = 0; i < module->count; i++) {
            if (is_idle(module->sites[i].name)) {
                point(module->sites[i].tracepoint, NULL);
                has_switched = true;
            }
        }
    }
    unlock();
    if (has_switched)
        lttng_ust_tp_probe_prune_release_queue();
}

static void expect_exit(void *unused)
{
    (void)unused;
    spur_private_mute(1);
    atexit(switch_idle_sites_off);
    spur_private_mute(-1);
}

static __attribute__((constructor)) void prepare(void)
{
    mtx_init(&table_lock, mtx_plain);
    pthread_atfork(lock, unlock, unlock);
    spur_private_remember_recorder();
    /* Handlers from before main() run after the destructors, but a thread's own run first. */
    expect_exit(NULL);
    __cxa_thread_atexit_impl(expect_exit, NULL, &modules);
}

int tracepoint_register_lib(void *tracepoints, int count)
{
    (void)tracepoints, (void)count;
    spur_refuse_abi("one of its modules", "it was built for LTTng-UST 2.12 or earlier");
    return -1;
}

void lttng_ust_tp_init(void)
{
}
void lttng_ust_tp_exit(void)
{
}

void lttng_ust_tp_disable_destructors(void)
{
}

/* Else a module's destructor clears the pointers that its other threads are about to call. */
int lttng_ust_tp_get_destructors_state(void)
{
    return 0;
}

void lttng_ust_tp_rcu_read_lock(void)
{
    spur_rcu_join();
    _lttng_ust_urcu_read_lock();
}

void lttng_ust_tp_rcu_read_unlock(void)
{
    _lttng_ust_urcu_read_unlock();
}

void *lttng_ust_tp_rcu_dereference_sym(void *pointer)
{
    return pointer;
}
