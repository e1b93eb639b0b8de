/* Emits every field type, with the values that test_types.py expects. Also valid C++. */
#include <spur/trace.h>

#include <errno.h>
#include <math.h>
#include <string.h>

struct endpoint {
    uint32_t ip;
    uint16_t port;
};

enum colour {
    RED,
    GREEN,
    BLUE
};

struct hop {
    struct endpoint to;
    enum colour colour;
    char label[4];
    const char *note;
    uint8_t mac[2];
};

struct route {
    const struct endpoint *from;
    struct hop *hops;
    int hop_count;
    enum colour colours[2];
    const void *key;
    uint8_t key_size;
    char names[2][3];
    int secret;
};

struct cell {
    int kind;
    union {
        double number;
        const char *string;
        struct endpoint endpoint;
        const int16_t *list;
    } as;
    size_t list_size;
};

SPUR_ENUM(method, u8, (GET, 0), (POST, 1));
SPUR_ENUM(colour, u8, (RED, RED), (GREEN, GREEN), (BLUE, BLUE));
SPUR_ENUM(status, i16, (FAILED, -100, -1), (EINVAL, EINVAL), (OK, 200, 299), (OK, 304));
SPUR_ENUM(wide, hex(u64), (TOP, UINT64_MAX - 1, UINT64_MAX));
SPUR_STRUCT(endpoint, struct endpoint, (hex(u32), ip), (u16, port));
SPUR_STRUCT(hop, struct hop, (struct(endpoint), to), (enum(colour), colour), (string, label),
            (string, note), (array(hex(u8), 2), mac));
SPUR_STRUCT(route, struct route, (struct(endpoint), from), (sequence(struct(hop)), hops, hop_count),
            (array(enum(colour), 2), colours), (blob, key, key_size), (array(string, 2), names),
            (filter_only(i32), secret));
SPUR_VARIANT(cell, struct cell, (i32, kind), (-1, f64, as.number), (1, string, as.string),
             (2, struct(endpoint), as.endpoint), (7, sequence(i16), as.list, list_size));

SPUR_EVENT(types, none);
SPUR_EVENT(types, unsigned_, (u8, a), (u16, b), (u32, c), (u64, d));
SPUR_EVENT(types, signed_, (i8, a), (i16, b), (i32, c), (i64, d));
SPUR_EVENT(types, bases, (hex(u32), h), (oct(u16), o), (bin(u8), b), (hex(i8), n));
SPUR_EVENT(types, floats, (f32, a), (f64, b), (f64, c));
SPUR_EVENT(types, others, (bool, yes), (bool, no), (pointer, p));
SPUR_EVENT(types, strings, (string, plain), (string, null), (string, odd), (text, part));
SPUR_EVENT(types, empty, (string, s), (text, t), (blob, b), (sequence(u16), q));
SPUR_EVENT(types, bytes, (blob, data));
SPUR_EVENT(types, lists, (array(i32, 3), a), (sequence(f64), d), (sequence(string), s),
           (array(pointer, 1), p), (sequence(enum(method)), m));
SPUR_EVENT(types, enums, (enum(method), m), (enum(status), s), (enum(wide), w));
SPUR_EVENT(types, nested, (struct(route), route));
SPUR_EVENT(types, nulls, (struct(endpoint), e), (array(u8, 2), a), (sequence(u8), s));
SPUR_EVENT(types, cells, (variant(cell), first), (sequence(variant(cell)), rest));
SPUR_EVENT(types, names, (i32, errno), (u8, _hidden), (u8, event), (u8, id), (u8, timestamp));
SPUR_EVENT_LEVEL(types, warning, WARNING, (u8, shown), (filter_only(string), unseen));
SPUR_EVENT(types, wide, (u8, f0), (u8, f1), (u8, f2), (u8, f3), (u8, f4), (u8, f5), (u8, f6),
           (u8, f7), (u8, f8), (u8, f9), (u8, f10), (u8, f11), (u8, f12), (u8, f13), (u8, f14),
           (u8, f15), (u8, f16), (u8, f17), (u8, f18), (u8, f19), (u8, f20), (u8, f21), (u8, f22),
           (u8, f23), (u8, f24), (u8, f25), (u8, f26), (u8, f27), (u8, f28), (u8, f29), (u8, f30),
           (u8, f31), (u8, f32), (u8, f33));

static void emit_nested(void)
{
    struct endpoint from = {0x7f000001, 80};
    struct hop hops[2] = {{{1, 2}, GREEN, {'f', 'u', 'l', 'l'}, "first", {0xab, 0xcd}},
                          {{3, 4}, BLUE, "ab", NULL, {0, 1}}};
    struct route route = {&from, hops, 2, {BLUE, RED}, "\x01\xff", 2, {"x", {'a', 'b', 'c'}}, 42};
    SPUR_EMIT(types, nested, &route);

    static const int16_t list[] = {-1, 2};
    struct cell cells[5];
    memset(cells, 0, sizeof cells);
    cells[0].kind = -1;
    cells[0].as.number = 0.5;
    cells[1].kind = 1;
    cells[1].as.string = "word";
    cells[2].kind = 2;
    cells[2].as.endpoint = from;
    cells[3].kind = 7;
    cells[3].as.list = list;
    cells[3].list_size = 2;
    cells[4].kind = 99;
    SPUR_EMIT(types, cells, cells, cells + 1, 4);
}

static void emit_builtins(void)
{
    SPUR_SPAN("outer");
    {
        SPUR_SPAN("inner");
        SPUR_COUNTER("depth", -2);
    }
    SPUR_SPAN_BEGIN("by hand");
    SPUR_SPAN_END("by hand");
    SPUR_COUNTER_F64("load", 0.25);
    SPUR_ASYNC_BEGIN("fetch", 7);
    SPUR_ASYNC_END("fetch", 7);
    SPUR_FLOW_BEGIN("job", 8);
    SPUR_FLOW_STEP("job", 8);
    SPUR_FLOW_END("job", 8);
#line 500 "shop.c"
    SPUR_LOG(NOTICE, "%d %s left", 3, "apples");
    SPUR_THREAD_NAME("a thread with a long name");
}

int main(int argc, char **argv)
{
    static const int32_t numbers[] = {-1, 0, 1};
    static const double reals[] = {1.5, -2.25};
    static const uint8_t methods[] = {1, 0};
    const char *words[] = {"a", NULL};
    const void *pointers[] = {(void *)0x10};
    (void)argc, (void)argv;

    SPUR_EMIT(types, none);
    SPUR_EMIT(types, unsigned_, UINT8_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX);
    SPUR_EMIT(types, signed_, INT8_MIN, INT16_MIN, INT32_MIN, INT64_MIN);
    SPUR_EMIT(types, bases, 0xdeadbeef, 0755, 5, -1);
    SPUR_EMIT(types, floats, 0.1F, -1e300, INFINITY);
    SPUR_EMIT(types, others, true, false, (void *)0xabcdef);
    SPUR_EMIT(types, strings, "plain", NULL, "caf\xc3\xa9 \"\\\n", "partial", 4);
    SPUR_EMIT(types, empty, "", "", 0, NULL, 0, NULL, 0);
    SPUR_EMIT(types, bytes, "\xde\x00\xad", 3);
    SPUR_EMIT(types, lists, numbers, reals, 2, words, 2, pointers, methods, 2);
    SPUR_EMIT(types, enums, 1, -7, UINT64_MAX);
    SPUR_EMIT(types, enums, 9, EINVAL, 0);
    SPUR_EMIT(types, enums, 0, 304, UINT64_MAX - 1);
    emit_nested();
    SPUR_EMIT(types, nulls, NULL, NULL, NULL, 5);
    SPUR_EMIT(types, names, 1, 2, 3, 4, 5);
    SPUR_EMIT(types, warning, 1, "unseen");
    SPUR_EMIT(types, wide, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
              21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33);
    emit_builtins();
    return 0;
}
