warpsim_python_test(Limits ${CMAKE_CURRENT_SOURCE_DIR}/limits_test.py)
