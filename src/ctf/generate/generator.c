#include "ctf/generate/generator.h"

static bool has_role(const struct spur_field_class *field, enum spur_role role)
{
    for (size_t i = 0; field && i < field->member_count; i++)
        if (has_role(field->members[i].field_class, role))
            return true;
    return field && field->roles & role;
}

bool spur_metadata_generate(struct spur_class_walk *walk,
                            const struct spur_trace_class *trace_class, int ctf_version,
                            struct spur_buffer *text, struct spur_error *error)
{
    const struct spur_field_class *header = trace_class->packet_header;
    struct spur_generator generator = {text, error, SPUR_HOST_IS_BIG_ENDIAN,
                                       has_role(header, SPUR_ROLE_STREAM_CLASS_ID)};
    if (has_role(header, SPUR_ROLE_MAGIC))
        generator.is_big_endian = header->members[0].field_class->big_endian;
    const struct spur_class_visitor *visitor =
        ctf_version == 1 ? &spur_tsdl_generator : &spur_ctf2_generator;
    return spur_class_walk_resume(walk, trace_class, visitor, &generator, error) &&
           (!text->failed || spur_error_no_memory(error));
}
