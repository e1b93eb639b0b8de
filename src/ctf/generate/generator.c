#include "ctf/generate/generator.h"

bool spur_metadata_generate(struct spur_class_walk *walk,
                            const struct spur_trace_class *trace_class, int ctf_version,
                            struct spur_buffer *text, struct spur_error *error)
{
    struct spur_generator generator = {text, error};
    const struct spur_class_visitor *visitor =
        ctf_version == 1 ? &spur_tsdl_generator : &spur_ctf2_generator;
    return spur_class_walk_resume(walk, trace_class, visitor, &generator, error) &&
           (!text->failed || spur_error_no_memory(error));
}
