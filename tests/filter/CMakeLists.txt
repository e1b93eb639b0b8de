spur_unit_test(test_filter spur_filter)
spur_fuzzer(fuzz_filter spur_filter)
