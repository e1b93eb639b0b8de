/* Events for patterns, levels and filters to choose among. Each has a different `n`. */
#include <spur/trace.h>

struct point {
    int16_t x;
    char tag[4];
};

struct shape {
    uint8_t kind;
    union {
        uint32_t radius;
        struct point corner;
    } as;
};

SPUR_ENUM(verb, u8, (GET, 0), (POST, 1));
SPUR_STRUCT(point, struct point, (i16, x), (string, tag));
SPUR_VARIANT(shape, struct shape, (u8, kind), (0, u32, as.radius), (1, struct(point), as.corner),
             (2, u32, as.radius));

SPUR_EVENT(shop, request, (u32, n), (string, path), (f64, cost), (enum(verb), verb),
           (hex(u64), flags), (filter_only(string), user));
SPUR_EVENT(shop, layout, (u32, n), (sequence(struct(point)), points), (variant(shape), shape),
           (text, title));
SPUR_EVENT_LEVEL(shop, refund, WARNING, (u32, n));
SPUR_EVENT_LEVEL(disk, failure, ERR, (u32, n));
SPUR_EVENT_LEVEL(disk, seek, DEBUG, (u32, n));
SPUR_EVENT(disk, never, (u32, n));

int main(int argc, char **argv)
{
    (void)argv;
    SPUR_EMIT(shop, request, 1, "/cart", 0.5, 0, 4, "ann");
    SPUR_EMIT(shop, request, 2, "/cart/add", 2.5, 1, 6, "bob");
    SPUR_EMIT(shop, request, 3, "/a*b", -1, 1, UINT64_MAX, NULL);

    const struct point points[] = {{-5, "a"}, {7, {'f', 'u', 'l', 'l'}}};
    const struct shape circle = {0, {.radius = 9}}, corner = {1, {.corner = {3, "c"}}},
                       ring = {2, {.radius = 9}};
    SPUR_EMIT(shop, layout, 4, points, 2, &circle, "spring sale", 6);
    SPUR_EMIT(shop, layout, 5, points, 1, &corner, "", 0);
    SPUR_EMIT(shop, layout, 6, NULL, 0, &ring, NULL, 0);

    SPUR_EMIT(shop, refund, 7);
    SPUR_EMIT(disk, failure, 8);
    SPUR_THREAD_NAME("seeker");
    SPUR_EMIT(disk, seek, 9);
    if (argc > 1)
        SPUR_EMIT(disk, never, 10);
    return 0;
}
