#include <spur/write.h>
#include <stdio.h>

int main(void)
{
    const struct spur_ctf_field fields[] = {{.name = "id", .kind = SPUR_KIND_UNSIGNED, .bits = 32},
                                            {.name = "customer", .kind = SPUR_KIND_STRING}};
    const struct spur_ctf_value values[] = {spur_ctf_unsigned(7), spur_ctf_string("Ada")};
    struct spur_error error;
    struct spur_ctf_writer *writer = spur_ctf_writer_open("orders", NULL, &error);
    const struct spur_ctf_event_class *order =
        spur_ctf_add_event_class(writer, "shop:order", fields, 2, NULL, &error);
    struct spur_ctf_stream *stream = spur_ctf_add_stream(writer, NULL, &error);
    bool is_written = spur_ctf_write(stream, order, 1700000000000000000, values, 2, &error);
    if (spur_ctf_writer_close(writer, &error) && is_written)
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
