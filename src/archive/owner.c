#include "archive/owner.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The C library's setgroups() would change every thread. */
static bool set_thread_groups(size_t count, const gid_t *groups)
{
#ifdef SYS_setgroups32
    return syscall(SYS_setgroups32, count, groups) == 0;
#else
    return syscall(SYS_setgroups, count, groups) == 0;
#endif
}

bool spur_owner_become(const struct spur_owner *owner, struct spur_own_ids *own)
{
    *own = (struct spur_own_ids){0};
    if (!owner || owner->uid == geteuid())
        return true;
    int count = getgroups(0, NULL);
    if (count < 0 || !(own->groups = calloc((size_t)count + 1, sizeof *own->groups)) ||
        (own->group_count = getgroups(count, own->groups)) < 0 ||
        !set_thread_groups(owner->group_count, owner->groups))
        return false;
    own->is_lent = true;

    /* These report no failure, but a second call tells what the first has left. */
    setfsgid(owner->gid);
    setfsuid(owner->uid);
    errno = EPERM;
    return (gid_t)setfsgid(owner->gid) == owner->gid && (uid_t)setfsuid(owner->uid) == owner->uid;
}

void spur_owner_leave(struct spur_own_ids *own)
{
    int cause = errno;
    if (own->is_lent) {
        setfsuid(geteuid());
        setfsgid(getegid());
        set_thread_groups(own->group_count, own->groups);
    }
    free(own->groups);
    errno = cause;
}
