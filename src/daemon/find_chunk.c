#include "daemon/find_chunk.h"

#include "archive/output.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

char *spur_find_chunk(const struct spur_session *session, uint64_t number)
{
    const struct spur_path ending = spur_path_format("-%" PRIu64, number);
    struct spur_path newest = {0};
    struct spur_tree output = SPUR_NO_TREE;
    bool is_open = spur_tree_open(&output, (struct spur_access){session->owner, .is_private = true},
                                  session->settings->output, &(struct spur_error){0});
    int folder = is_open ? spur_tree_open_file(&output, SPUR_ROTATED_FOLDER, O_DIRECTORY) : -1;
    DIR *chunks = folder >= 0 ? fdopendir(folder) : NULL;
    for (const struct dirent *entry; chunks && (entry = readdir(chunks));) {
        const struct spur_path path = spur_path_format(SPUR_ROTATED_FOLDER "/%s", entry->d_name);
        const char *dash = strrchr(path.text, '-');
        if (dash && strcmp(dash, ending.text) == 0 && strcmp(path.text, newest.text) > 0)
            newest = path;
    }
    char *found = *newest.text ? spur_tree_full_path(&output, newest.text) : NULL;
    if (chunks)
        closedir(chunks);
    else if (folder >= 0)
        close(folder);
    spur_tree_close(&output, true);
    return found;
}
