# Another project, which takes loadline from a git URL if it is given one, and else from where it is installed.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(LOADLINE_URL)
    include(FetchContent)
    FetchContent_Declare(loadline GIT_REPOSITORY ${LOADLINE_URL} GIT_TAG ${LOADLINE_COMMIT})
    FetchContent_MakeAvailable(loadline)
else()
    find_package(loadline 0.1 REQUIRED)
endif()

add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE loadline::loadline)
