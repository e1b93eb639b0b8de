#include "ctf/packet.h"

#include <inttypes.h>

#define ROLE_VALUE(roles, role) \
    ((roles)->seen & (role) ? (roles)->values[SPUR_ROLE_INDEX(role)] : 0)
#define ROLE_MASK(roles, role) ((roles)->seen & (role) ? (roles)->masks[SPUR_ROLE_INDEX(role)] : 0)

static bool check_identity(const struct spur_plan *plan, const struct spur_roles *roles,
                           struct spur_error *problem)
{
    uint64_t magic = ROLE_VALUE(roles, SPUR_ROLE_MAGIC);
    if (roles->seen & SPUR_ROLE_MAGIC && magic != plan->magic_value)
        return spur_error_set(problem, "no packet starts here (magic number 0x%08" PRIX64 ")",
                              magic);
    if (roles->seen & SPUR_ROLE_UUID && plan->checks_uuid &&
        memcmp(spur_bytes_at(ROLE_VALUE(roles, SPUR_ROLE_UUID)), plan->trace_class->uuid,
               SPUR_UUID_SIZE) != 0)
        return spur_error_set(problem, "the packet's UUID is not that of the metadata");
    return true;
}

static bool find_stream(const struct spur_plan *plan, const struct spur_roles *roles,
                        struct spur_packet_info *info, struct spur_error *problem)
{
    uint64_t id = ROLE_VALUE(roles, SPUR_ROLE_STREAM_CLASS_ID);
    bool is_only_one = plan->stream_count == 1 && (!(roles->seen & SPUR_ROLE_STREAM_CLASS_ID) ||
                                                   id == plan->streams->stream_class->id);
    info->stream = is_only_one ? plan->streams : spur_plan_find_stream(plan, id);
    return info->stream || spur_error_set(problem, "unknown stream class id %" PRIu64, id);
}

static bool find_sizes(const struct spur_roles *roles, uint64_t file_bytes_left,
                       struct spur_packet_info *info, struct spur_error *problem)
{
    uint64_t total = ROLE_VALUE(roles, SPUR_ROLE_PACKET_SIZE);
    uint64_t content = ROLE_VALUE(roles, SPUR_ROLE_CONTENT_SIZE);
    if (!(roles->seen & SPUR_ROLE_PACKET_SIZE))
        total = roles->seen & SPUR_ROLE_CONTENT_SIZE ? content : file_bytes_left * 8;
    if (!(roles->seen & SPUR_ROLE_CONTENT_SIZE))
        content = total;
    if (total % 8)
        return spur_error_set(problem, "a packet size of %" PRIu64 " bits is not whole bytes",
                              total);
    if (content > total)
        return spur_error_set(
            problem, "the packet's content (%" PRIu64 " bits) is larger than it is (%" PRIu64 ")",
            content, total);
    if (content < info->first_event_bits)
        return spur_error_set(
            problem, "the packet's content (%" PRIu64 " bits) is smaller than its header", content);
    info->size_bytes = total / 8;
    info->content_bits = content;
    return true;
}

static void copy_roles(const struct spur_roles *roles, uint64_t cycles,
                       struct spur_packet_info *info)
{
    info->roles = roles->seen;
    info->stream_id = ROLE_VALUE(roles, SPUR_ROLE_STREAM_ID);
    info->begin_cycles = roles->seen & SPUR_ROLE_TIMESTAMP ? cycles : 0;
    info->end_cycles =
        roles->seen & SPUR_ROLE_END_TIMESTAMP
            ? spur_clock_advance(info->begin_cycles, ROLE_VALUE(roles, SPUR_ROLE_END_TIMESTAMP),
                                 ROLE_MASK(roles, SPUR_ROLE_END_TIMESTAMP))
            : 0;
    info->discarded = ROLE_VALUE(roles, SPUR_ROLE_DISCARDED);
    info->discarded_mask = ROLE_MASK(roles, SPUR_ROLE_DISCARDED);
    info->sequence_number = ROLE_VALUE(roles, SPUR_ROLE_SEQUENCE_NUMBER);
    info->sequence_mask = ROLE_MASK(roles, SPUR_ROLE_SEQUENCE_NUMBER);
}

static enum spur_packet_verdict judge_fault(struct spur_decoder *decoder, uint64_t file_bytes_left,
                                            struct spur_error *problem)
{
    struct spur_fault *fault = &decoder->fault;
    if (fault->kind == SPUR_FAULT_OVERRUN) {
        if (fault->value > file_bytes_left * 8) {
            spur_error_set(problem, "the file ends inside a packet's header");
            return SPUR_PACKET_BAD;
        }
        if (fault->value <= SPUR_DECODE_MAX_BYTES * 8)
            return SPUR_PACKET_NEEDS_MORE;
        fault->kind = SPUR_FAULT_SIZE_LIMIT;
    }
    spur_fault_describe(fault, problem);
    return fault->kind == SPUR_FAULT_NO_MEMORY ? SPUR_PACKET_FAILED : SPUR_PACKET_BAD;
}

enum spur_packet_verdict spur_packet_decode(const struct spur_plan *plan,
                                            struct spur_decoder *decoder, uint64_t file_bytes_left,
                                            struct spur_packet_prior prior,
                                            struct spur_packet_info *info,
                                            struct spur_error *problem)
{
    struct spur_roles *roles = decoder->roles;
    roles->seen = 0;
    decoder->empty_elements = 0;
    uint64_t at = spur_decode(decoder, plan->header_program, SPUR_FRAME_PACKET, 0);
    if (!check_identity(plan, roles, problem))
        return SPUR_PACKET_BAD;
    if (at == SPUR_DECODE_FAILED)
        return judge_fault(decoder, file_bytes_left, problem);
    if (!find_stream(plan, roles, info, problem))
        return SPUR_PACKET_BAD;

    decoder->cycles =
        info->stream->carries_clock && info->stream == prior.stream ? prior.cycles : 0;
    at = spur_decode(decoder, info->stream->context_program, SPUR_FRAME_PACKET, at);
    if (at == SPUR_DECODE_FAILED)
        return judge_fault(decoder, file_bytes_left, problem);
    info->first_event_bits = at;
    copy_roles(roles, decoder->cycles, info);
    if (spur_clock_ns(&info->stream->clock, info->begin_cycles) == SPUR_TIME_MAX) {
        spur_decode_fail(decoder, SPUR_FAULT_TIME_RANGE, NULL, info->begin_cycles);
        return judge_fault(decoder, file_bytes_left, problem);
    }
    return find_sizes(roles, file_bytes_left, info, problem) ? SPUR_PACKET_SOUND : SPUR_PACKET_BAD;
}

uint64_t spur_counter_growth(uint64_t before, uint64_t after, uint64_t mask)
{
    uint64_t growth = (after - before) & mask;
    /* Nobody loses half of 2^32 between two packets: that is a counter which started again. */
    bool stepped_back = after < before && mask >= UINT32_MAX && growth > UINT32_MAX / 2;
    return stepped_back ? 0 : growth;
}
