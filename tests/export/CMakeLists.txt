spur_unit_test(test_digits spur_base m)
spur_python_test(test_print)
