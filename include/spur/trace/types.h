/* Part of <spur/trace.h>, and not an interface: what each spelling of a field type means. */
#ifndef SPUR_TRACE_TYPES_H
#define SPUR_TRACE_TYPES_H
#pragma GCC system_header

/*
 * A spelling becomes "~, (row)". The row is:
 *   shape     spur_one, spur_array, spur_sequence or spur_bytes
 *   family    how a value is checked and stored; spur_unknown for a spelling that is not here
 *   kind      enum spur_schema_kind
 *   base      display base
 *   c_type    of one value
 *   named     the stem of a named type's symbols
 *   count     of an array
 *   stored    0 for a filter-only field
 */
/* clang-format off */
#define SPUR__SCALAR(family, kind, c_type) ~, (spur_one, family, SPUR_SCHEMA_##kind, 10, c_type, ~, 0, 1)
#define SPUR__NAMED(family, kind, stem) ~, (spur_one, family, SPUR_SCHEMA_##kind, 0, stem##__t, stem, 0, 1)

#define SPUR__TYPE_u8 SPUR__SCALAR(spur_integer, U8, uint8_t)
#define SPUR__TYPE_u16 SPUR__SCALAR(spur_integer, U16, uint16_t)
#define SPUR__TYPE_u32 SPUR__SCALAR(spur_integer, U32, uint32_t)
#define SPUR__TYPE_u64 SPUR__SCALAR(spur_integer, U64, uint64_t)
#define SPUR__TYPE_i8 SPUR__SCALAR(spur_integer, I8, int8_t)
#define SPUR__TYPE_i16 SPUR__SCALAR(spur_integer, I16, int16_t)
#define SPUR__TYPE_i32 SPUR__SCALAR(spur_integer, I32, int32_t)
#define SPUR__TYPE_i64 SPUR__SCALAR(spur_integer, I64, int64_t)
#define SPUR__TYPE_f32 SPUR__SCALAR(spur_float, F32, float)
#define SPUR__TYPE_f64 SPUR__SCALAR(spur_float, F64, double)
#define SPUR__TYPE_bool SPUR__SCALAR(spur_boolean, BOOL, bool)
#define SPUR__TYPE__Bool SPUR__TYPE_bool
#define SPUR__TYPE_pointer SPUR__SCALAR(spur_pointer, POINTER, spur__pointer)
#define SPUR__TYPE_string SPUR__SCALAR(spur_string, STRING, spur__string)
#define SPUR__TYPE_text ~, (spur_bytes, spur_byte, SPUR_SCHEMA_TEXT, 0, char, ~, 0, 1)
#define SPUR__TYPE_blob ~, (spur_bytes, spur_byte, SPUR_SCHEMA_BLOB, 0, void, ~, 0, 1)
#define SPUR__TYPE_enum(name) SPUR__NAMED(spur_enum, ENUM, spur__enum_##name)
#define SPUR__TYPE_struct(name) SPUR__NAMED(spur_record, STRUCT, spur__struct_##name)
#define SPUR__TYPE_variant(name) SPUR__NAMED(spur_record, VARIANT, spur__variant_##name)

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
#define SPUR__IN_ARRAY(x, shape, family, kind, base, c_type, named, count, stored) SPUR__IF_##shape((spur_array, family, kind, base, c_type, named, x, stored))
#define SPUR__IN_SEQUENCE(x, shape, ...) SPUR__IF_##shape((spur_sequence, __VA_ARGS__))
#define SPUR__UNSTORED(x, shape, family, kind, base, c_type, named, count, stored) ~, (shape, family, kind, base, c_type, named, count, 0)
#define SPUR__IF_spur_one(row) ~, row
#define SPUR__IF_spur_one_spur_integer(row) ~, row

/* The row's columns, without parentheses. */
#define SPUR__ROW(...) SPUR__ROW_OR(__VA_ARGS__, (spur_one, spur_unknown, 0, 0, int, ~, 0, 1), ~)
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

/* C, unlike C++, does not take char ** or void ** for a pointer to constant pointers. */
typedef union __attribute__((transparent_union)) { const spur__string *first; char *const *writable; } spur__string_list;
typedef union __attribute__((transparent_union)) { const spur__pointer *first; void *const *writable; } spur__pointer_list;
#define SPUR__LIST_PARAMETER_spur_string ~, spur__string_list
#define SPUR__LIST_PARAMETER_spur_pointer ~, spur__pointer_list
#define SPUR__LIST_VALUE_spur_string(v) ~, v.first
#define SPUR__LIST_VALUE_spur_pointer(v) ~, v.first
#endif

/* Per family: whether the lvalue can hold such a value. A C enum may be wider than its field. */
#define SPUR__HOLDS_spur_integer(v, type) (SPUR__IS_INTEGER(v) && sizeof(v) == sizeof(type))
#define SPUR__HOLDS_spur_enum(v, type) (SPUR__IS_INTEGER(v) && sizeof(v) >= sizeof(type))
#define SPUR__HOLDS_spur_float(v, type) SPUR__IS_TYPE(v, type)
#define SPUR__HOLDS_spur_boolean(v, type) SPUR__IS_TYPE(v, type)
#define SPUR__HOLDS_spur_pointer(v, type) SPUR__IS_POINTER(v)
#define SPUR__HOLDS_spur_string(v, type) SPUR__POINTS_TO(v, char)
#define SPUR__HOLDS_spur_record(v, type) SPUR__IS_TYPE(v, type)
#define SPUR__HOLDS_spur_unknown(v, type) 1

/* Per family: a statement that stores one value in `room`, or returns false. */
#define SPUR__TRY(condition) if (!(condition)) return false;
#define SPUR__PUT_AS(type, v) { type spur__value = (type)(v); SPUR__TRY(spur__put_bytes(room, &spur__value, sizeof spur__value)) }
#define SPUR__PUT_spur_integer(v, type, named) SPUR__PUT_AS(type, v)
#define SPUR__PUT_spur_enum(v, type, named) SPUR__PUT_AS(type, v)
#define SPUR__PUT_spur_float(v, type, named) SPUR__PUT_AS(type, v)
#define SPUR__PUT_spur_boolean(v, type, named) SPUR__PUT_AS(uint8_t, v)
#define SPUR__PUT_spur_pointer(v, type, named) SPUR__PUT_AS(uint64_t, (uintptr_t)(v))
#define SPUR__PUT_spur_string(v, type, named) SPUR__TRY(spur__put_string(room, v, SPUR__IS_POINTER(v) ? SIZE_MAX : sizeof(v)))
#define SPUR__PUT_spur_record(v, type, named) { const type *spur__record = SPUR__ADDRESS(v, type); SPUR__TRY(spur__record && named##__put(room, spur__record)) }
#define SPUR__PUT_spur_unknown(v, type, named)

/* Per family: 1 if the trace stores the bytes as they are in memory. */
#define SPUR__VERBATIM_spur_integer 1
#define SPUR__VERBATIM_spur_float 1
#define SPUR__VERBATIM_spur_boolean 1
#define SPUR__VERBATIM_spur_enum 0
#define SPUR__VERBATIM_spur_pointer 0
#define SPUR__VERBATIM_spur_string 0
#define SPUR__VERBATIM_spur_record 0
#define SPUR__VERBATIM_spur_unknown 0

/* Per family, where it differs from the default: "~, answer". */
#define SPUR__CHOOSE(...) SPUR__SECOND(__VA_ARGS__, ~)
#define SPUR__SECOND(first, second, ...) second
#define SPUR__SCHEMA_spur_enum(named) ~, &named##__schema
#define SPUR__SCHEMA_spur_record(named) ~, &named##__schema
#define SPUR__KNOWN_spur_unknown ~, 0
#define SPUR__MEMBER_spur_record(type) ~, const type *
#define SPUR__PARAMETER_spur_record(type) ~, const type *
#define SPUR__PARAMETER_spur_enum(type) ~, SPUR__ENUM_PARAMETER(type)
#define SPUR__SINGLE_spur_record(v, type) ~, (SPUR__IS_TYPE(v, type) || SPUR__POINTS_TO(v, type))
#define SPUR__INDIRECT_spur_record(v) ~, SPUR__IS_POINTER(v)
#define SPUR__KIND_spur_string(v) ~, (SPUR__IS_POINTER(v) ? SPUR_SCHEMA_STRING : SPUR_SCHEMA_CHARS)
/* clang-format on */

#endif
