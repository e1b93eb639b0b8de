if(SPUR_TESTS)
  spur_program(list_carried SOURCES list_carried.c USES spur_analysis)
endif()
spur_python_test(test_carry)
