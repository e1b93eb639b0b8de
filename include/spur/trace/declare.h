/*
 * Part of <spur/trace.h>, and not an interface: turns a list of fields into a schema and a
 * function that stores them. An event is handled as a struct that holds its arguments.
 */
#ifndef SPUR_TRACE_DECLARE_H
#define SPUR_TRACE_DECLARE_H
#pragma GCC system_header

#include <spur/trace/each.h>
#include <spur/trace/runtime.h>
#include <spur/trace/types.h>

/* clang-format off */

/*
 * First each of the user's items, which a dummy follows, becomes a field:
 *   (name as text, member, member with its count, selector, the row of its type...)
 */
#define SPUR__LIST(f, e, ...) ~ SPUR__PASTE(SPUR__EACH_, SPUR__COUNT(__VA_ARGS__))(SPUR__APPLY, f, e, ~, e##__VA_ARGS__)
#define SPUR__APPLY(f, e, item) f e##item
#define SPUR__EVENT_FIELD(type, name) , (#name, field_##name, count_of_##name, 0, SPUR__ROW(SPUR__TYPE_##type))
#define SPUR__STRUCT_FIELD(type, ...) SPUR__MEMBER(0, (SPUR__ROW(SPUR__TYPE_##type)), ##__VA_ARGS__, spur_needs_a_third_item_naming_the_count, ~)
#define SPUR__OPTION(selector, type, ...) SPUR__MEMBER(selector, (SPUR__ROW(SPUR__TYPE_##type)), ##__VA_ARGS__, spur_needs_a_fourth_item_naming_the_count, ~)
#define SPUR__MEMBER(selector, row, member, counter, ...) , (#member, member, counter, selector, SPUR__UNPACK row)
#define SPUR__LABEL(label, ...) , (#label, SPUR__CHOOSE(~, __VA_ARGS__), SPUR__CHOOSE(__VA_ARGS__, __VA_ARGS__))

/* Then f(x, the field's columns...) is applied to each. */
#define SPUR__FIELDS(f, x, ...) SPUR__EACH(SPUR__SPREAD, (f, x), , __VA_ARGS__)
#define SPUR__SPREAD(pair, e, field) SPUR__CALL(SPUR__UNPACK pair, SPUR__UNPACK field)
#define SPUR__CALL(...) SPUR__CALL_NOW(__VA_ARGS__)
#define SPUR__CALL_NOW(f, ...) f(__VA_ARGS__)

#define SPUR__IN(owner, member) (((owner *)0)->member)

/* Checks, with messages in the user's terms. */
#define SPUR__CHECK(owner, name, member, counter, selector, shape, family, kind, base, type, named, count, stored) \
    SPUR__ASSERT(SPUR__CHOOSE(SPUR__KNOWN_##family, 1), "spur: field " name " has an unknown type; see <spur/trace.h>"); \
    SPUR__ASSERT(SPUR__CHECK_##shape(SPUR__IN(owner, member), SPUR__IN(owner, counter), family, type, count), \
                 "spur: the type given for " name " is not the type of that member");
#define SPUR__CHECK_spur_one(v, n, family, type, count) SPUR__CHOOSE(SPUR__SINGLE_##family(v, type), SPUR__HOLDS_##family(v, type))
#define SPUR__CHECK_spur_array(v, n, family, type, count) (SPUR__HOLDS_##family(v[0], type) && (SPUR__IS_POINTER(v) || sizeof(v) >= (count) * sizeof(v[0])))
#define SPUR__CHECK_spur_sequence(v, n, family, type, count) (SPUR__HOLDS_##family(v[0], type) && SPUR__IS_INTEGER(n))
#define SPUR__CHECK_spur_bytes(v, n, family, type, count) (SPUR__IS_ADDRESS(v) && SPUR__IS_INTEGER(n))

/* The field's struct spur_schema_field. */
#define SPUR__DESCRIBE(owner, name, member, counter, selector, shape, family, kind, base, type, named, count, stored) \
    {name, SPUR__CHOOSE(SPUR__SCHEMA_##family(named), NULL), \
     SPUR__DESCRIBE_##shape(SPUR__IN(owner, member), offsetof(owner, member), owner, counter, family, kind, base, count, (stored ? 0 : SPUR_SCHEMA_FILTER_ONLY)), \
     (int64_t)(selector)},
#define SPUR__KIND_OF(v, family, kind) SPUR__CHOOSE(SPUR__KIND_##family(v), kind)
#define SPUR__COUNTED_BY(owner, counter) 0, offsetof(owner, counter), sizeof(SPUR__IN(owner, counter))
#define SPUR__DESCRIBE_spur_one(v, offset, owner, counter, family, kind, base, count, flags) \
    SPUR__KIND_OF(v, family, kind), SPUR_SCHEMA_ONE, base, flags | SPUR__CHOOSE(SPUR__INDIRECT_##family(v), 0), offset, sizeof(v), 0, 0, 0
#define SPUR__DESCRIBE_spur_array(v, offset, owner, counter, family, kind, base, count, flags) \
    SPUR__KIND_OF(v[0], family, kind), SPUR_SCHEMA_ARRAY, base, flags | SPUR__IS_POINTER(v), offset, sizeof(v[0]), count, 0, 0
#define SPUR__DESCRIBE_spur_sequence(v, offset, owner, counter, family, kind, base, count, flags) \
    SPUR__KIND_OF(v[0], family, kind), SPUR_SCHEMA_SEQUENCE, base, flags | SPUR__IS_POINTER(v), offset, sizeof(v[0]), SPUR__COUNTED_BY(owner, counter)
#define SPUR__DESCRIBE_spur_bytes(v, offset, owner, counter, family, kind, base, count, flags) \
    kind, SPUR_SCHEMA_SEQUENCE, base, flags | SPUR__IS_POINTER(v), offset, 1, SPUR__COUNTED_BY(owner, counter)

/* Statements that store the field of `*values` in `room`, or return false. */
#define SPUR__PUT(x, name, member, counter, selector, shape, family, kind, base, type, named, count, stored) \
    if (stored) { SPUR__PUT_##shape(values->member, values->counter, family, type, named, count) }
#define SPUR__PUT_spur_one(v, n, family, type, named, count) SPUR__PUT_##family(v, type, named)
#define SPUR__PUT_spur_array(v, n, family, type, named, count) \
    const size_t spur__count = count; \
    SPUR__PUT_ELEMENTS(v, family, type, named)
#define SPUR__PUT_spur_sequence(v, n, family, type, named, count) SPUR__PUT_COUNT(n) SPUR__PUT_ELEMENTS(v, family, type, named)
#define SPUR__PUT_spur_bytes(v, n, family, type, named, count) \
    SPUR__PUT_COUNT(n) \
    const void *spur__first = v; \
    SPUR__TRY((spur__first || !spur__count) && spur__put_numbers(room, spur__first, spur__count, 1))
#define SPUR__PUT_COUNT(n) \
    const size_t spur__count = (size_t)(n); \
    SPUR__TRY(spur__count <= (size_t)(room->end - room->at)) \
    SPUR__PUT_AS(uint32_t, spur__count)
#define SPUR__PUT_ELEMENTS(v, family, type, named) \
    const void *spur__first = v; \
    SPUR__TRY(spur__first || !spur__count) \
    if (SPUR__VERBATIM_##family) { \
        SPUR__TRY(spur__put_numbers(room, spur__first, spur__count, sizeof(v[0]))) \
    } else { \
        for (size_t spur__i = 0; spur__i < spur__count; spur__i++) { SPUR__PUT_##family(v[spur__i], type, named) } \
    }

/* Named types */

#define SPUR__DESCRIBE_LABEL(x, name, low, high) {name, (int64_t)(low), (int64_t)(high)},
#define SPUR__ENUM_INTEGER(stem, shape, family, kind, base, type, ...) \
    SPUR__ASSERT(SPUR__CHOOSE(SPUR__IF_##shape##_##family(1), 0), "spur: an enum needs an integer type, such as u8"); \
    typedef type stem##__t; \
    enum { stem##__kind = kind, stem##__base = base };
#define SPUR__DECLARE_ENUM(stem, name, row, ...) \
    SPUR__CALL(SPUR__ENUM_INTEGER, stem, SPUR__UNPACK row) \
    SPUR__ASSERT(SPUR__COUNT(__VA_ARGS__) > 0, "spur: enum " name " has no labels"); \
    SPUR__DATA struct spur_schema_label stem##__labels[] = {SPUR__FIELDS(SPUR__DESCRIBE_LABEL, ~, __VA_ARGS__)}; \
    SPUR__DATA struct spur_schema stem##__schema = \
        {name, NULL, stem##__labels, SPUR__COUNT(__VA_ARGS__), SPUR_SCHEMA_ENUM, stem##__kind, stem##__base}

#define SPUR__DATA static const __attribute__((unused))
#define SPUR__DECLARE_FIELDS(stem, ...) \
    SPUR__FIELDS(SPUR__CHECK, stem##__t, __VA_ARGS__) \
    SPUR__DATA struct spur_schema_field stem##__fields[] = {SPUR__FIELDS(SPUR__DESCRIBE, stem##__t, __VA_ARGS__){NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}};
#define SPUR__DECLARE_RECORD(stem, name, kind, ...) \
    SPUR__DECLARE_FIELDS(stem, __VA_ARGS__) \
    SPUR__DATA struct spur_schema stem##__schema = {name, stem##__fields, NULL, SPUR__COUNT(__VA_ARGS__), kind, 0, 0}
#define SPUR__DECLARE_PUT(linkage, stem, ...) \
    linkage bool stem##__put(struct spur__room *room, const stem##__t *values) \
    { \
        (void)room, (void)values; \
        __VA_ARGS__ \
        return true; \
    }
#define SPUR__FUNCTION static inline __attribute__((unused, no_instrument_function))

#define SPUR__DECLARE_STRUCT(stem, name, c_type, ...) \
    typedef c_type stem##__t; \
    SPUR__DECLARE_PUT(SPUR__FUNCTION, stem, SPUR__FIELDS(SPUR__PUT, ~, __VA_ARGS__)) \
    SPUR__DECLARE_RECORD(stem, name, SPUR_SCHEMA_STRUCT, __VA_ARGS__)

/* The tag is read once, so that the stored tag and option agree whatever other threads do. */
#define SPUR__PUT_TAG(x, name, member, counter, selector, shape, family, kind, base, type, ...) \
    SPUR__ASSERT(SPUR__CHOOSE(SPUR__IF_##shape##_##family(1), 0), "spur: tag " name " needs an integer type, such as u32"); \
    const type spur__tag = (type)values->member; \
    SPUR__PUT_AS(type, spur__tag)
#define SPUR__PUT_OPTION(x, name, member, counter, selector, ...) \
    if ((int64_t)spur__tag == (int64_t)(selector)) { SPUR__PUT(x, name, member, counter, selector, __VA_ARGS__) return true; }
#define SPUR__DECLARE_VARIANT(stem, name, c_type, tag, ...) \
    typedef c_type stem##__t; \
    SPUR__DECLARE_PUT(SPUR__FUNCTION, stem, SPUR__FIELDS(SPUR__PUT_TAG, ~, tag) SPUR__FIELDS(SPUR__PUT_OPTION, ~, __VA_ARGS__)) \
    SPUR__DECLARE_RECORD(stem, name, SPUR_SCHEMA_VARIANT, tag SPUR__FIELDS(SPUR__REPEAT, ~, __VA_ARGS__))
#define SPUR__REPEAT(x, ...) , (__VA_ARGS__)

/* Events */

/* Calls f(type in the struct of arguments, type as a parameter, name, value) for each argument. */
#define SPUR__ARGUMENTS(f, name, member, counter, selector, shape, family, kind, base, type, ...) SPUR__ARGUMENTS_##shape(f, member, counter, family, type)
#define SPUR__ARGUMENTS_spur_one(f, member, counter, family, type) \
    f(SPUR__CHOOSE(SPUR__MEMBER_##family(type), type), SPUR__CHOOSE(SPUR__PARAMETER_##family(type), type), member, member)
#define SPUR__ARGUMENTS_spur_array(f, member, counter, family, type) \
    f(const type *, SPUR__CHOOSE(SPUR__LIST_PARAMETER_##family, const type *), member, SPUR__CHOOSE(SPUR__LIST_VALUE_##family(member), member))
#define SPUR__ARGUMENTS_spur_sequence(f, member, counter, family, type) SPUR__ARGUMENTS_spur_array(f, member, counter, family, type) f(size_t, size_t, counter, counter)
#define SPUR__ARGUMENTS_spur_bytes SPUR__ARGUMENTS_spur_sequence
#define SPUR__AS_MEMBER(type, parameter_type, name, value) type name;
#define SPUR__AS_PARAMETER(type, parameter_type, name, value) , parameter_type name
#define SPUR__AS_VALUE(type, parameter_type, name, value) value,
#define SPUR__PARAMETERS(...) SPUR__CHOOSE(SPUR__PASTE(SPUR__PARAMETERS_, SPUR__COUNT(__VA_ARGS__)), SPUR__REST)(~ SPUR__FIELDS(SPUR__ARGUMENTS, SPUR__AS_PARAMETER, __VA_ARGS__))
#define SPUR__PARAMETERS_0 ~, SPUR__VOID
#define SPUR__VOID(...) void
#define SPUR__REST(...) SPUR__REST_NOW(__VA_ARGS__)
#define SPUR__REST_NOW(first, ...) __VA_ARGS__

/* The public macros take the event's name within "...", as ISO C wants that not to be empty. */
#define SPUR__STEM(prefix, event, ...) prefix##__##event
#define SPUR__AFTER_EVENT(...) SPUR__CHOOSE(SPUR__PASTE(SPUR__AFTER_EVENT_, SPUR__COUNT(__VA_ARGS__)), SPUR__REST)(__VA_ARGS__)
#define SPUR__AFTER_EVENT_0 ~, SPUR__EACH_0
#define SPUR__EVENT(prefix, provider, flags, event, ...) \
    SPUR__DECLARE_EVENT(SPUR__FUNCTION, prefix##__##event, provider ":" #event, SPUR_LEVEL_DEBUG_LINE, flags, SPUR__LIST(SPUR__EVENT_FIELD, , ##__VA_ARGS__))
#define SPUR__EVENT_LEVEL(stem, name, level, ...) \
    SPUR__DECLARE_EVENT(SPUR__FUNCTION, stem, name, SPUR_LEVEL_##level, 0, SPUR__LIST(SPUR__EVENT_FIELD, , ##__VA_ARGS__))

#define SPUR__DECLARE_EVENT(linkage, stem, name, level, flags, ...) \
    typedef struct { SPUR__FIELDS(SPUR__ARGUMENTS, SPUR__AS_MEMBER, __VA_ARGS__) char spur__end; } stem##__t; \
    SPUR__DECLARE_FIELDS(stem, __VA_ARGS__) \
    SPUR__DECLARE_TRACEPOINT(stem, name, stem##__fields, SPUR__COUNT(__VA_ARGS__), level, flags) \
    SPUR__DECLARE_PUT(SPUR__INLINE, stem, SPUR__FIELDS(SPUR__PUT, ~, __VA_ARGS__)) \
    linkage void stem(SPUR__PARAMETERS(__VA_ARGS__)) \
    { \
        SPUR__EMIT_BODY(stem, {SPUR__FIELDS(SPUR__ARGUMENTS, SPUR__AS_VALUE, __VA_ARGS__) 0}) \
    } \
    struct spur__semicolon

#ifdef SPUR_DISABLE

#define SPUR__DECLARE_TRACEPOINT(...)
#define SPUR__EMIT_BODY(stem, ...) const stem##__t spur__values = __VA_ARGS__; (void)spur__values;
#define SPUR__IS_ON(stem) (sizeof(stem##__t) == 0)

#else

/* Static, so that unused events cost nothing and a name can mean different things in two files. */
#define SPUR__DECLARE_TRACEPOINT(stem, name, fields, count, level, flags) \
    static __attribute__((unused, section("spur_tracepoints"))) struct spur_tracepoint stem##__tracepoint = \
        {&spur__off, name, fields, count, level, flags}; \
    SPUR__INLINE bool stem##__is_open(void) \
    { \
        return ((flags) & SPUR_TRACEPOINT_STATE) || \
               __atomic_load_n(&spur__gates[spur__gate_number(name, sizeof(name) - 1)], __ATOMIC_RELAXED); \
    }

/* The second struct is separate so that the first can live in registers. */
#define SPUR__EMIT_BODY(stem, ...) \
    struct spur__room spur__room_left = spur__begin(&stem##__tracepoint); \
    const stem##__t spur__values = __VA_ARGS__; \
    if (__builtin_expect(spur__room_left.at && stem##__put(&spur__room_left, &spur__values), 1)) { \
        spur__commit(spur__room_left.at, spur__room_left.end); \
    } else { \
        const stem##__t spur__in_memory = __VA_ARGS__; \
        spur__emit(&stem##__tracepoint, &spur__in_memory, spur__room_left.end); \
    }

/* Volatile, because the compiler cannot see that the library stores there. */
#define SPUR__IS_ON(stem) \
    (__builtin_expect(stem##__is_open(), 0) && \
     __atomic_load_n(*(const uint32_t *const volatile *)&stem##__tracepoint.enable, __ATOMIC_RELAXED) != 0)

/* Unlike a weak definition, these two take their page once for all of a module's files. */
#ifdef __cplusplus
extern "C" {
__attribute__((visibility("hidden"), aligned(SPUR__GATES_SIZE))) inline uint32_t spur__gates[SPUR__GATE_COUNT];
#else
__attribute__((common, visibility("hidden"), aligned(SPUR__GATES_SIZE))) uint32_t spur__gates[SPUR__GATE_COUNT];
#endif
extern struct spur_tracepoint __start_spur_tracepoints[] __attribute__((weak, visibility("hidden")));
extern struct spur_tracepoint __stop_spur_tracepoints[] __attribute__((weak, visibility("hidden")));
extern struct spur__module spur__this_module;
__attribute__((weak, visibility("hidden"))) struct spur__module spur__this_module = {__start_spur_tracepoints, __stop_spur_tracepoints, spur__gates, 0};
#ifdef __cplusplus
}
#endif

SPUR__DATA uint32_t spur__off = 0;

/* The earliest priority open to programs, so that their own constructors can emit. */
static __attribute__((constructor(101), no_instrument_function)) void spur__load(void) { spur__module_load(&spur__this_module); }
static __attribute__((destructor(101), no_instrument_function)) void spur__unload(void) { spur__module_unload(&spur__this_module); }

#endif

/* C only warns about a pointer of the wrong type, which here would record nonsense. */
#ifdef __cplusplus
#define SPUR__STRICTLY(...) __VA_ARGS__;
#else
#define SPUR__STRICTLY(...) \
    _Pragma("GCC diagnostic push") \
    _Pragma("GCC diagnostic error \"-Wint-conversion\"") \
    _Pragma("GCC diagnostic error \"-Wincompatible-pointer-types\"") \
    __extension__ __VA_ARGS__; \
    _Pragma("GCC diagnostic pop")
#endif

#define SPUR__ENABLED(stem) ((bool)SPUR__IS_ON(stem))
#define SPUR__EMIT(stem, ...) do { if (SPUR__IS_ON(stem)) { SPUR__STRICTLY(stem(__VA_ARGS__)) } } while (0)

/* clang-format on */

#endif
