/* Part of <spur/trace.h>, and not an interface: what each spelling of a field type means. */
#ifndef SPUR_TRACE_TYPES_H
#define SPUR_TRACE_TYPES_H
#pragma GCC system_header

/*
 * A spelling becomes "~, (row)". The row is:
 *   shape     ONE, ARRAY, SEQUENCE or BYTES
 *   family    how a value is checked and stored; UNKNOWN for a spelling that is not here
 *   kind      enum spur_schema_kind
 *   base      display base
 *   c_type    of one value
 *   named     the stem of a named type's symbols
 *   count     of an array
 *   stored    0 for a filter-only field
 */
/* clang-format off */
#define SPUR__SCALAR(family, kind, c_type) ~, (ONE, family, SPUR_SCHEMA_##kind, 10, c_type, ~, 0, 1)
#define SPUR__NAMED(family, kind, stem) ~, (ONE, family, SPUR_SCHEMA_##kind, 0, stem##_t, stem, 0, 1)

#define SPUR__TYPE_u8 SPUR__SCALAR(INTEGER, U8, uint8_t)
#define SPUR__TYPE_u16 SPUR__SCALAR(INTEGER, U16, uint16_t)
#define SPUR__TYPE_u32 SPUR__SCALAR(INTEGER, U32, uint32_t)
#define SPUR__TYPE_u64 SPUR__SCALAR(INTEGER, U64, uint64_t)
#define SPUR__TYPE_i8 SPUR__SCALAR(INTEGER, I8, int8_t)
#define SPUR__TYPE_i16 SPUR__SCALAR(INTEGER, I16, int16_t)
#define SPUR__TYPE_i32 SPUR__SCALAR(INTEGER, I32, int32_t)
#define SPUR__TYPE_i64 SPUR__SCALAR(INTEGER, I64, int64_t)
#define SPUR__TYPE_f32 SPUR__SCALAR(FLOAT, F32, float)
#define SPUR__TYPE_f64 SPUR__SCALAR(FLOAT, F64, double)
#define SPUR__TYPE_bool SPUR__SCALAR(BOOLEAN, BOOL, bool)
#define SPUR__TYPE__Bool SPUR__TYPE_bool
#define SPUR__TYPE_pointer SPUR__SCALAR(POINTER, POINTER, spur__pointer)
#define SPUR__TYPE_string SPUR__SCALAR(STRING, STRING, spur__string)
#define SPUR__TYPE_text ~, (BYTES, BYTE, SPUR_SCHEMA_TEXT, 0, char, ~, 0, 1)
#define SPUR__TYPE_blob ~, (BYTES, BYTE, SPUR_SCHEMA_BLOB, 0, void, ~, 0, 1)
#define SPUR__TYPE_enum(name) SPUR__NAMED(ENUM, ENUM, spur__enum_##name)
#define SPUR__TYPE_struct(name) SPUR__NAMED(RECORD, STRUCT, spur__struct_##name)
#define SPUR__TYPE_variant(name) SPUR__NAMED(RECORD, VARIANT, spur__variant_##name)

#define SPUR__TYPE_hex(type) SPUR__CHANGE(SPUR__IN_BASE, 16, SPUR__ROW(SPUR__TYPE_##type))
#define SPUR__TYPE_oct(type) SPUR__CHANGE(SPUR__IN_BASE, 8, SPUR__ROW(SPUR__TYPE_##type))
#define SPUR__TYPE_bin(type) SPUR__CHANGE(SPUR__IN_BASE, 2, SPUR__ROW(SPUR__TYPE_##type))
#define SPUR__TYPE_array(type, n) SPUR__CHANGE(SPUR__IN_ARRAY, n, SPUR__ROW(SPUR__TYPE_##type))
#define SPUR__TYPE_sequence(type) SPUR__CHANGE(SPUR__IN_SEQUENCE, ~, SPUR__ROW(SPUR__TYPE_##type))
#define SPUR__TYPE_filter_only(type) SPUR__CHANGE(SPUR__UNSTORED, ~, SPUR__ROW(SPUR__TYPE_##type))

/* A change that does not apply, such as hex(f64) or an array of arrays, gives no row. */
#define SPUR__CHANGE(f, x, ...) SPUR__CHANGE_NOW(f, x, __VA_ARGS__)
#define SPUR__CHANGE_NOW(f, x, ...) f(x, __VA_ARGS__)
#define SPUR__IN_BASE(x, shape, family, kind, base, ...) SPUR__IF_##shape##_##family((shape, family, kind, x, __VA_ARGS__))
#define SPUR__IN_ARRAY(x, shape, family, kind, base, c_type, named, count, stored) SPUR__IF_##shape((ARRAY, family, kind, base, c_type, named, x, stored))
#define SPUR__IN_SEQUENCE(x, shape, ...) SPUR__IF_##shape((SEQUENCE, __VA_ARGS__))
#define SPUR__UNSTORED(x, shape, family, kind, base, c_type, named, count, stored) ~, (shape, family, kind, base, c_type, named, count, 0)
#define SPUR__IF_ONE(row) ~, row
#define SPUR__IF_ONE_INTEGER(row) ~, row

/* The row's columns, without parentheses. */
#define SPUR__ROW(...) SPUR__ROW_OR(__VA_ARGS__, (ONE, UNKNOWN, 0, 0, int, ~, 0, 1), ~)
#define SPUR__ROW_OR(dummy, row, ...) SPUR__UNPACK row
#define SPUR__UNPACK(...) __VA_ARGS__

typedef const void *spur__pointer;
typedef const char *spur__string;

/* Questions about a C lvalue, answered when compiling. */
#ifdef __cplusplus
#include <type_traits>

extern "C++" {
/* Lets a scoped enum stand where its integer is wanted. */
template <typename Integer> struct spur__enum_value {
    Integer value;
    template <typename Given, typename = std::enable_if_t<std::is_integral_v<Given> || std::is_enum_v<Given>>>
    spur__enum_value(Given given) : value(static_cast<Integer>(given)) {}
    operator Integer() const { return value; }
};
template <typename Record> const Record *spur__address(const Record &record) { return &record; }
template <typename Record> const Record *spur__address(const Record *record) { return record; }
}

#define SPUR__ASSERT static_assert
#define SPUR__PLAIN(v) std::remove_cv_t<std::remove_reference_t<decltype(v)>>
#define SPUR__IS_INTEGER(v) (std::is_integral_v<SPUR__PLAIN(v)> || std::is_enum_v<SPUR__PLAIN(v)>)
#define SPUR__IS_POINTER(v) std::is_pointer_v<SPUR__PLAIN(v)>
#define SPUR__IS_ADDRESS(v) std::is_pointer_v<std::decay_t<decltype(v)>>
#define SPUR__IS_TYPE(v, type) (std::is_same_v<SPUR__PLAIN(v), type>)
#define SPUR__POINTS_TO(v, type) (std::is_convertible_v<decltype(v), const type *>)
#define SPUR__ADDRESS(v, type) spur__address<type>(v)
#define SPUR__ENUM_PARAMETER(type) spur__enum_value<type>
#else
#define SPUR__ASSERT _Static_assert
#define SPUR__IS_INTEGER(v) (__builtin_classify_type(v) >= 1 && __builtin_classify_type(v) <= 4)
#define SPUR__IS_ADDRESS(v) (__builtin_classify_type(v) == 5)
#define SPUR__IS_POINTER(v) (SPUR__IS_ADDRESS(v) && SPUR__IS_TYPE(v, __typeof__((void)0, (v))))
#define SPUR__IS_TYPE(v, type) __builtin_types_compatible_p(__typeof__(v), type)
#define SPUR__POINTS_TO(v, type) _Generic((v), type *: 1, const type *: 1, default: 0)
#define SPUR__ADDRESS(v, type) _Generic((v), type *: (v), const type *: (v), default: &(v))
#define SPUR__ENUM_PARAMETER(type) type
#endif

/* Per family: whether the lvalue can hold such a value. A C enum may be wider than its field. */
#define SPUR__HOLDS_INTEGER(v, type) (SPUR__IS_INTEGER(v) && sizeof(v) == sizeof(type))
#define SPUR__HOLDS_ENUM(v, type) (SPUR__IS_INTEGER(v) && sizeof(v) >= sizeof(type))
#define SPUR__HOLDS_FLOAT(v, type) SPUR__IS_TYPE(v, type)
#define SPUR__HOLDS_BOOLEAN(v, type) SPUR__IS_TYPE(v, type)
#define SPUR__HOLDS_POINTER(v, type) SPUR__IS_POINTER(v)
#define SPUR__HOLDS_STRING(v, type) SPUR__POINTS_TO(v, char)
#define SPUR__HOLDS_RECORD(v, type) SPUR__IS_TYPE(v, type)
#define SPUR__HOLDS_UNKNOWN(v, type) 1

/* Per family: a statement that stores one value in `room`, or returns false. */
#define SPUR__TRY(condition) if (!(condition)) return false;
#define SPUR__PUT_AS(type, v) { type spur__value = (type)(v); SPUR__TRY(spur__put_bytes(room, &spur__value, sizeof spur__value)) }
#define SPUR__PUT_INTEGER(v, type, named) SPUR__PUT_AS(type, v)
#define SPUR__PUT_ENUM(v, type, named) SPUR__PUT_AS(type, v)
#define SPUR__PUT_FLOAT(v, type, named) SPUR__PUT_AS(type, v)
#define SPUR__PUT_BOOLEAN(v, type, named) SPUR__PUT_AS(uint8_t, v)
#define SPUR__PUT_POINTER(v, type, named) SPUR__PUT_AS(uint64_t, (uintptr_t)(v))
#define SPUR__PUT_STRING(v, type, named) SPUR__TRY(spur__put_string(room, v, SPUR__IS_POINTER(v) ? SIZE_MAX : sizeof(v)))
#define SPUR__PUT_RECORD(v, type, named) { const type *spur__record = SPUR__ADDRESS(v, type); SPUR__TRY(spur__record && named##_put(room, spur__record)) }
#define SPUR__PUT_UNKNOWN(v, type, named)

/* Per family: 1 if the trace stores the bytes as they are in memory. */
#define SPUR__VERBATIM_INTEGER 1
#define SPUR__VERBATIM_FLOAT 1
#define SPUR__VERBATIM_BOOLEAN 1
#define SPUR__VERBATIM_ENUM 0
#define SPUR__VERBATIM_POINTER 0
#define SPUR__VERBATIM_STRING 0
#define SPUR__VERBATIM_RECORD 0
#define SPUR__VERBATIM_UNKNOWN 0

/* Per family, where it differs from the default: "~, answer". */
#define SPUR__CHOOSE(...) SPUR__SECOND(__VA_ARGS__, ~)
#define SPUR__SECOND(first, second, ...) second
#define SPUR__SCHEMA_ENUM(named) ~, &named##_schema
#define SPUR__SCHEMA_RECORD(named) ~, &named##_schema
#define SPUR__KNOWN_UNKNOWN ~, 0
#define SPUR__MEMBER_RECORD(type) ~, const type *
#define SPUR__PARAMETER_RECORD(type) ~, const type *
#define SPUR__PARAMETER_ENUM(type) ~, SPUR__ENUM_PARAMETER(type)
#define SPUR__SINGLE_RECORD(v, type) ~, (SPUR__IS_TYPE(v, type) || SPUR__POINTS_TO(v, type))
#define SPUR__INDIRECT_RECORD(v) ~, SPUR__IS_POINTER(v)
#define SPUR__KIND_STRING(v) ~, (SPUR__IS_POINTER(v) ? SPUR_SCHEMA_STRING : SPUR_SCHEMA_CHARS)
/* clang-format on */

#endif
