#include "recorder/card_access.h"

#include "recorder/fault_guard.h"
#include "recorder/liveness.h"
#include "recorder/shared_memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/shm.h>

enum {
    SMALLEST_PRIVATE_CARD = 16 << 10
};

/* Its owner can give a segment away, or open it to others, but cannot hide having done so. */
static bool looks_like_card(const struct shmid_ds *status)
{
    return (status->shm_segsz + SPUR_CARD_SIZE_MARK) % SPUR_CARD_SIZE_STEP == 0 &&
           status->shm_segsz < SPUR_LARGEST_CARD && status->shm_perm.__key == IPC_PRIVATE &&
           (status->shm_perm.mode & 0777) == 0600 && status->shm_perm.uid == status->shm_perm.cuid;
}

void spur_card_segments_each(spur_segment_visitor *visit, void *context)
{
    struct shm_info usage;
    for (int i = 0, last = shmctl(0, SHM_INFO, (struct shmid_ds *)(void *)&usage); i <= last; i++) {
        struct shmid_ds status;
        int segment = shmctl(i, SHM_STAT, &status);
        if (segment < 0 || !looks_like_card(&status))
            continue;
        if (status.shm_perm.mode & SHM_DEST)
            visit(context, segment);
        else if (spur_process_is_gone(status.shm_cpid))
            shmctl(segment, IPC_RMID, NULL); /* its maker was killed before it could do this */
    }
}

static bool is_meant_for(const struct spur_card *card, const struct spur_engine *engine)
{
    /* Sequentially consistent, so an acquire: pairs with the program's store, which comes last. */
    return atomic_load(&card->magic) == SPUR_WIRE_MAGIC && card->version == SPUR_WIRE_VERSION &&
           card->folders[spur_engine_seat(engine)] ==
               spur_hash_bytes(engine->run_folder, strlen(engine->run_folder));
}

bool spur_card_attach(struct spur_card_access *card, const struct spur_engine *engine, int segment)
{
    struct shmid_ds status, again;
    if (engine->role == SPUR_ENGINE_PRIVATE || shmctl(segment, IPC_STAT, &status) != 0 ||
        !looks_like_card(&status) ||
        (engine->role == SPUR_ENGINE_USER && status.shm_perm.cuid != geteuid()))
        return false;
    void *memory = shmat(segment, NULL, 0);
    if ((intptr_t)memory == -1)
        return false;
    const uint32_t size = status.shm_segsz + SPUR_CARD_SIZE_MARK;
    *card = (struct spur_card_access){
        spur_card_view_of(memory, size, false), segment,
        .founder = {status.shm_cpid, status.shm_perm.cuid, status.shm_perm.cgid}};
    /* The id may have passed to another segment meanwhile. One of huge pages can raise SIGBUS. */
    if (shmctl(segment, IPC_STAT, &again) == 0 && again.shm_segsz == status.shm_segsz &&
        again.shm_perm.cuid == status.shm_perm.cuid &&
        spur_fault_guard_add(memory, size, &card->has_faulted) && is_meant_for(memory, engine))
        return true;
    spur_card_close(card);
    return false;
}

static struct flock lifeline_lock(uint64_t lifeline, short type)
{
    return (struct flock){.l_type = type, .l_start = (off_t)lifeline, .l_len = 1};
}

/*
 * A lifeline is an open file with a lock on one byte. The lock lasts while any process has the file
 * mapped, so one descriptor can watch them all. Without one, a card stays until the engine stops.
 */
static int open_lifeline(struct spur_user *user, uint64_t *lifeline)
{
    if (user->lifelines < 0)
        user->lifelines = memfd_create("spur-lifelines", MFD_CLOEXEC);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", user->lifelines);
    struct flock lock = lifeline_lock(++user->lifeline_count, F_RDLCK);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && fcntl(file, F_OFD_SETLK, &lock) != 0) {
        close(file);
        return -1;
    }
    *lifeline = file < 0 ? 0 : user->lifeline_count;
    return file;
}

bool spur_card_lend(struct spur_card_access *card, struct spur_user *user, const struct ucred *peer,
                    struct spur_answer *answer, struct spur_error *error)
{
    const bool is_private = user->engine->role == SPUR_ENGINE_PRIVATE;
    const uint64_t limit = spur_shared_memory_limit();
    const uint32_t size = is_private ? MAX(SMALLEST_PRIVATE_CARD, MIN(SPUR_LARGEST_CARD, limit))
                                     : SPUR_CARD_SIZE_STEP;
    void *memory = spur_shared_memory_create("spur-card", size, true, answer->descriptors, error);
    if (!memory)
        return false;
    *card = (struct spur_card_access){spur_card_view_of(memory, size, is_private), -1,
                                      .founder = *peer};
    answer->reply.card_size = size;
    answer->descriptors[1] = open_lifeline(user, &card->lifeline);
    answer->descriptor_count = answer->descriptors[1] < 0 ? 1 : 2;
    return true;
}

enum spur_card_use spur_card_use(const struct spur_card_access *card, const struct spur_user *user)
{
    if (card->segment < 0) {
        struct flock lock = lifeline_lock(card->lifeline, F_WRLCK);
        return card->lifeline && fcntl(user->lifelines, F_OFD_GETLK, &lock) == 0 &&
                       lock.l_type == F_UNLCK
                   ? SPUR_CARD_UNUSED
                   : SPUR_CARD_USED;
    }
    struct shmid_ds status;
    if (card->has_faulted || shmctl(card->segment, IPC_STAT, &status) != 0 || status.shm_nattch < 2)
        return SPUR_CARD_UNUSED;
    const struct spur_seat *other = &card->view.header->seats[!spur_engine_seat(user->engine)];
    const pid_t pid = status.shm_nattch == 2 ? atomic_load(&other->pid) : 0;
    return pid && !spur_process_is_gone(pid) && !spur_process_is_zombie(pid) ? SPUR_CARD_DOUBTFUL
                                                                             : SPUR_CARD_USED;
}

void spur_card_close(struct spur_card_access *card)
{
    spur_fault_guard_remove(card->view.header);
    if (card->segment < 0 || card->has_faulted)
        munmap(card->view.header, card->view.size);
    else
        shmdt(card->view.header);
}
