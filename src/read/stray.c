/* Telling a damaged stream from a file that merely lies beside the streams. */
#include "read/opening.h"

#include "base/buffer.h"
#include "base/read_at.h"

#include <fnmatch.h>

static bool is_text(const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (bytes[i] < ' ' && (bytes[i] < '\t' || bytes[i] > '\r') && bytes[i] != '\033')
            return false;
    return true;
}

static bool is_named_like_notes(const char *path)
{
    static const char *const names[] = {"readme*", "license*", "notes*", "metadata?*", "*.txt",
                                        "*.md",    "*.log",    "*.json", "*.yaml",     "*.sh"};
    for (size_t i = 0; i < SPUR_COUNT_OF(names); i++)
        if (fnmatch(names[i], strrchr(path, '/') + 1, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* Some of the magic number or the UUID is there, or the zeros that a crash leaves. */
static bool shows_signs_of_a_packet(const struct spur_plan *plan, const char *bytes, size_t size)
{
    size_t matches = 0, zeros = 0;
    for (size_t i = 0; i < size && i < sizeof plan->magic; i++) {
        matches += bytes[i] == plan->magic[i];
        zeros += !bytes[i];
    }
    size_t looked_at = size < sizeof plan->magic ? size : sizeof plan->magic;
    return 2 * matches >= looked_at || zeros == looked_at ||
           (plan->trace_class->has_uuid &&
            memmem(bytes, size < 64 ? size : 64, plan->trace_class->uuid, SPUR_UUID_SIZE));
}

enum spur_stray spur_judge_stray(const struct spur_packet_source *source, bool has_packets)
{
    const struct spur_plan *plan = source->plan;
    char bytes[512];
    size_t size;
    /* Without a magic number any bytes may pass for packets, so the name has to speak. */
    if (plan->has_magic ? has_packets : !is_named_like_notes(source->path))
        return SPUR_STRAY_NO;
    if (!spur_read_at(source->descriptor, bytes, sizeof bytes, 0, &size) ||
        (plan->has_magic && shows_signs_of_a_packet(plan, bytes, size)))
        return SPUR_STRAY_NO;
    if (is_text((const unsigned char *)bytes, size))
        return SPUR_STRAY_TEXT;
    return plan->has_magic ? SPUR_STRAY_BINARY : SPUR_STRAY_NO;
}
