/* Part of <spur/trace.h>, and not an interface: applies a macro to each item of a list. */
#ifndef SPUR_TRACE_EACH_H
#define SPUR_TRACE_EACH_H
#pragma GCC system_header

/*
 * SPUR__EACH(f, x, , ~, a, b) is f(x, , a) f(x, , b). A list starts with a dummy, so it is never
 * empty. Pasting onto the empty argument `e` keeps items from being expanded on the way, so a
 * field may be called errno and a label EINVAL.
 */
#define SPUR__EACH(f, x, e, ...) \
    SPUR__PASTE(SPUR__EACH_, SPUR__COUNT(__VA_ARGS__))(f, x, e, e##__VA_ARGS__, ~)

#define SPUR__PASTE(a, b) SPUR__PASTE_NOW(a, b)
#define SPUR__PASTE_NOW(a, b) a##b

/* The number of items after the dummy. */
#define SPUR__COUNT(...)                                                                           \
    SPUR__COUNT_AT(__VA_ARGS__, 128, 127, 126, 125, 124, 123, 122, 121, 120, 119, 118, 117, 116,   \
                   115, 114, 113, 112, 111, 110, 109, 108, 107, 106, 105, 104, 103, 102, 101, 100, \
                   99, 98, 97, 96, 95, 94, 93, 92, 91, 90, 89, 88, 87, 86, 85, 84, 83, 82, 81, 80, \
                   79, 78, 77, 76, 75, 74, 73, 72, 71, 70, 69, 68, 67, 66, 65, 64, 63, 62, 61, 60, \
                   59, 58, 57, 56, 55, 54, 53, 52, 51, 50, 49, 48, 47, 46, 45, 44, 43, 42, 41, 40, \
                   39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, \
                   19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define SPUR__COUNT_AT(_0, _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16,  \
                       _17, _18, _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31,  \
                       _32, _33, _34, _35, _36, _37, _38, _39, _40, _41, _42, _43, _44, _45, _46,  \
                       _47, _48, _49, _50, _51, _52, _53, _54, _55, _56, _57, _58, _59, _60, _61,  \
                       _62, _63, _64, _65, _66, _67, _68, _69, _70, _71, _72, _73, _74, _75, _76,  \
                       _77, _78, _79, _80, _81, _82, _83, _84, _85, _86, _87, _88, _89, _90, _91,  \
                       _92, _93, _94, _95, _96, _97, _98, _99, _100, _101, _102, _103, _104, _105, \
                       _106, _107, _108, _109, _110, _111, _112, _113, _114, _115, _116, _117,     \
                       _118, _119, _120, _121, _122, _123, _124, _125, _126, _127, _128, n, ...)   \
    n

#define SPUR__EACH_0(...)
#define SPUR__EACH_1(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_0(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_2(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_1(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_3(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_2(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_4(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_3(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_5(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_4(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_6(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_5(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_7(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_6(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_8(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_7(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_9(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_8(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_10(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_9(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_11(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_10(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_12(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_11(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_13(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_12(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_14(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_13(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_15(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_14(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_16(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_15(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_17(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_16(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_18(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_17(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_19(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_18(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_20(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_19(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_21(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_20(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_22(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_21(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_23(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_22(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_24(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_23(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_25(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_24(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_26(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_25(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_27(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_26(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_28(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_27(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_29(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_28(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_30(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_29(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_31(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_30(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_32(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_31(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_33(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_32(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_34(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_33(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_35(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_34(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_36(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_35(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_37(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_36(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_38(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_37(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_39(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_38(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_40(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_39(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_41(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_40(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_42(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_41(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_43(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_42(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_44(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_43(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_45(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_44(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_46(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_45(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_47(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_46(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_48(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_47(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_49(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_48(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_50(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_49(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_51(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_50(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_52(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_51(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_53(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_52(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_54(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_53(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_55(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_54(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_56(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_55(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_57(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_56(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_58(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_57(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_59(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_58(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_60(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_59(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_61(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_60(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_62(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_61(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_63(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_62(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_64(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_63(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_65(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_64(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_66(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_65(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_67(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_66(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_68(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_67(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_69(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_68(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_70(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_69(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_71(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_70(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_72(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_71(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_73(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_72(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_74(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_73(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_75(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_74(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_76(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_75(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_77(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_76(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_78(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_77(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_79(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_78(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_80(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_79(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_81(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_80(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_82(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_81(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_83(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_82(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_84(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_83(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_85(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_84(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_86(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_85(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_87(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_86(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_88(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_87(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_89(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_88(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_90(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_89(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_91(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_90(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_92(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_91(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_93(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_92(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_94(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_93(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_95(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_94(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_96(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_95(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_97(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_96(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_98(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_97(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_99(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_98(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_100(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_99(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_101(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_100(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_102(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_101(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_103(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_102(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_104(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_103(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_105(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_104(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_106(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_105(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_107(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_106(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_108(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_107(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_109(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_108(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_110(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_109(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_111(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_110(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_112(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_111(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_113(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_112(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_114(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_113(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_115(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_114(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_116(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_115(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_117(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_116(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_118(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_117(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_119(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_118(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_120(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_119(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_121(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_120(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_122(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_121(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_123(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_122(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_124(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_123(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_125(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_124(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_126(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_125(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_127(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_126(f, x, e, ~, e##__VA_ARGS__)
#define SPUR__EACH_128(f, x, e, _, a, ...) f(x, e, e##a) SPUR__EACH_127(f, x, e, ~, e##__VA_ARGS__)

#endif
