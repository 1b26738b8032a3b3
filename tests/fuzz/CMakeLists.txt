# The targets are in an ordinary suite, and with the preset "fuzz" in a libFuzzer program too.
file(GLOB target_sources CONFIGURE_DEPENDS *_targets.c)
add_library(fuzz_targets OBJECT target.c mutate.c ${target_sources})
target_link_libraries(fuzz_targets PUBLIC test_support)
target_link_libraries(test_fuzz_targets PRIVATE fuzz_targets)

if(CMAKE_C_FLAGS MATCHES fuzzer-no-link)
    add_executable(fuzzer fuzzer.c)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
    add_library(fuzzer OBJECT fuzzer.c) # so that it is compiled and linted everywhere
endif()
target_link_libraries(fuzzer PRIVATE fuzz_targets)
