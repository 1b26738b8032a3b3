# These suites run the program under a seccomp filter, or put an allocator before the sanitizer's.
add_library(failing_allocator OBJECT allocator.c)
target_include_directories(failing_allocator PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(failing_allocator PRIVATE _GNU_SOURCE)
# With tail calls, LeakSanitizer still sees which allocations are the dynamic loader's own.
target_compile_options(failing_allocator PRIVATE -fno-sanitize=all -fno-builtin -O2)

add_executable(starved_program $<TARGET_OBJECTS:loadline_program>)
target_link_libraries(starved_program PRIVATE failing_allocator loadline_internal)
add_dependencies(starved_program loadline_program)

add_library(fault_support STATIC child.c holdings.c jobs.c sample.c)
target_link_libraries(fault_support PUBLIC test_support)
target_compile_definitions(fault_support PRIVATE
    PROGRAM="$<TARGET_FILE:loadline_program>" STARVED_PROGRAM="$<TARGET_FILE:starved_program>")
if(CMAKE_C_FLAGS MATCHES sanitize)
    target_compile_definitions(fault_support PUBLIC SANITIZED=1)
else()
    target_compile_definitions(fault_support PUBLIC SANITIZED=0)
endif()
add_dependencies(fault_support starved_program)

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
foreach(suite ${suites})
    string(REGEX REPLACE "(.*)_test\\.c$" "faults_\\1" name ${suite})
    add_executable(test_${name} ${suite})
    target_link_libraries(test_${name} PRIVATE fault_support)
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
    if(IS_DIRECTORY /dev/shm) # where the thousands of syncs cost nothing
        set_tests_properties(${name} PROPERTIES ENVIRONMENT TMPDIR=/dev/shm)
    endif()
endforeach()
target_link_libraries(test_faults_calls PRIVATE failing_allocator)
