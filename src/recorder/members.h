/* The processes that share a card. The card names them, and the kernel is asked if that is true. */
#pragma once

#include "recorder/programs.h"

struct spur_member_process {
    pid_t pid;
    int32_t own_pid; /* as it sees it */
    struct spur_lineage lineage;
};

/* In order of pid. The caller frees the result, which is NULL if there are none. */
struct spur_member_process *spur_program_members(struct spur_program *program, size_t *count);

bool spur_program_has_members(struct spur_program *program);

/* These two take the card's word. */
bool spur_program_names_tracked_pid(const struct spur_program *program,
                                    const struct spur_recording *recording);
struct spur_lineage spur_program_lineage(const struct spur_program *program, int32_t own_pid);

void spur_process_name(pid_t pid, char name[SPUR_THREAD_NAME_SIZE]);

/* Fills in those of the contexts that are namespaces, and user and group ids. */
void spur_process_contexts(pid_t pid, const struct spur_contexts *contexts,
                           struct spur_context_values *values);
