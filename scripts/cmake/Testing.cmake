find_package(GTest REQUIRED)

# autoscaler_gtest(NAME LABEL DEPENDENCY...): the sources of this folder as the program
# NAME_test, run as one CTest test without a network.
function(autoscaler_gtest name label)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock_main)
  autoscaler_configure_target(${name}_test)
  # Optimising GoogleTest's macros takes far longer than running them.
  target_compile_options(${name}_test PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/scripts/sealed $<TARGET_FILE:${name}_test>)
  autoscaler_describe_test(${name} ${label})
  # GoogleTest exits with 0 when it leaves a test out.
  set_tests_properties(${name} PROPERTIES
    FAIL_REGULAR_EXPRESSION "\\[  SKIPPED \\]|YOU HAVE [0-9]+ DISABLED TEST")
endfunction()

# autoscaler_pytest(LABEL): each test_*.py of this folder as one CTest test. The tests in them that
# are marked `reference` are one more, reference.LABEL, which exists only where ../shared does.
function(autoscaler_pytest label)
  file(GLOB files CONFIGURE_DEPENDS test_*.py)
  set(reference_files)
  foreach(file IN LISTS files)
    file(STRINGS ${file} marks REGEX "pytest\\.mark\\.reference")
    if(marks)
      list(APPEND reference_files ${file})
    endif()
    if(marks MATCHES "^pytestmark = ")
      continue()
    endif()
    cmake_path(GET file STEM stem)
    string(REGEX REPLACE "^test_" "${label}." name ${stem})
    add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/scripts/pytest ${file})
    autoscaler_describe_test(${name} ${label})
  endforeach()
  if(reference_files AND IS_DIRECTORY ${PROJECT_SOURCE_DIR}/../shared)
    add_test(NAME reference.${label}
      COMMAND ${PROJECT_SOURCE_DIR}/scripts/pytest -m reference ${reference_files})
    autoscaler_describe_test(reference.${label} reference)
  endif()
endfunction()

function(autoscaler_describe_test name label)
  set_tests_properties(${name} PROPERTIES
    LABELS ${label}
    TIMEOUT 1200
    ENVIRONMENT "AUTOSCALER_BUILD_DIR=${PROJECT_BINARY_DIR};AUTOSCALER_SOURCE_DIR=${PROJECT_SOURCE_DIR}")
endfunction()
