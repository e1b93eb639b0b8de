#include "daemon/admission.h"

#include <errno.h>
#include <grp.h>
#include <stdlib.h>
#include <sys/socket.h>

static bool read_ids(int socket, struct spur_owner *ids)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    *ids = (struct spur_owner){.uid = peer.uid, .gid = peer.gid};

    size = 0;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) == 0)
        return true;
    gid_t *groups = errno == ERANGE ? malloc(size) : NULL;
    ids->groups = groups;
    if (!groups || getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size) != 0)
        return false;
    ids->group_count = size / sizeof *groups;
    return true;
}

static bool is_member(const struct spur_owner *ids, gid_t group)
{
    for (size_t i = 0; i < ids->group_count; i++)
        if (ids->groups[i] == group)
            return true;
    return ids->gid == group;
}

bool spur_admit(const struct spur_admission *admission, int socket,
                struct spur_requester *requester, struct spur_error *error)
{
    struct spur_owner *ids = &requester->ids;
    if (!read_ids(socket, ids))
        return spur_error_from_errno(error, "the daemon cannot tell who is asking");
    if (admission->daemon_uid != 0) {
        if (ids->uid != 0 && ids->uid != admission->daemon_uid)
            return spur_error_set(error, "this daemon serves only user %u",
                                  (unsigned)admission->daemon_uid);
        ids->uid = admission->daemon_uid; /* all that it makes is that user's, also for root */
    } else if (ids->uid != 0 && (admission->tracing_group == SPUR_NO_GROUP ||
                                 !is_member(ids, admission->tracing_group))) {
        return spur_error_set(error, "this daemon takes commands only from root and its tracing "
                                     "group");
    }
    requester->user = ids->uid;
    requester->sees_all = ids->uid == 0;
    return true;
}

void spur_requester_release(struct spur_requester *requester)
{
    free((gid_t *)requester->ids.groups);
}

bool spur_group_find(const char *name, gid_t *group)
{
    const struct group *named = getgrnam(name);
    char *end;
    unsigned long long number = named ? named->gr_gid : strtoull(name, &end, 10);
    if (!named && (*name < '0' || *name > '9' || *end || number >= SPUR_NO_GROUP))
        return false;
    *group = (gid_t)number;
    return true;
}
